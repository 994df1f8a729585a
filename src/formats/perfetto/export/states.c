// Writes a thread's states as slices on a track of their own. Perfetto's table of thread states
// needs the CPU on which each thread ran, which a profile does not have.
//
// A wait whose start and end are known keeps them, unless it overlaps the last. Any other sample
// says how long the thread was in its state, but only roughly when. It gets the first free time
// from its start on, so that slices never overlap and each state keeps its total.
#include <math.h>

#include "formats/perfetto/export/writer.h"

static const char *const slice_names[TK_STATE_COUNT] = {"Running", "Ready", "Blocked", "Idle"};

struct layout {
	struct tk_pf_writer *writer;
	const struct tk_samples *samples;
	uint64_t track;
	size_t next_wait;       // The row of the first timed wait that is not yet laid out.
	struct tk_sample slice; // The last, which may still grow.
};

static int64_t end_of(struct tk_sample sample)
{
	return sample.start_ns + sample.duration_ns;
}

static int64_t time_of(const struct layout *layout, size_t row)
{
	const struct tk_profile *profile = layout->writer->profile;
	double ns = tk_sample_value(layout->samples, row, profile->default_value) *
		    profile->values.items[profile->default_value].ns_per_unit;
	return llround(fmin(fmax(ns, 0), (double)TK_MAX_TIME_NS));
}

static bool is_timed_wait(const struct layout *layout, size_t row)
{
	struct tk_sample sample = tk_sample_at(layout->samples, row);
	// Its value is a rounded number of intervals.
	return sample.state != TK_RUNNING && sample.duration_ns &&
	       (double)time_of(layout, row) >= 0.999 * (double)sample.duration_ns;
}

static void put_slice(struct layout *layout)
{
	struct tk_sample slice = layout->slice;
	if (!slice.duration_ns)
		return;
	tk_pf_put_name(layout->writer, slice_names[slice.state], "state");
	tk_pf_put_stack(layout->writer, slice.stack);
	tk_pf_end_event(layout->writer, layout->track, TK_PF_TYPE_BEGIN, slice.start_ns);
	tk_pf_end_event(layout->writer, layout->track, TK_PF_TYPE_END, end_of(slice));
}

// Running slices have no stack, so that neighbours join. The samples have those stacks.
static void add_slice(struct layout *layout, struct tk_sample slice)
{
	struct tk_sample *last = &layout->slice;
	if (slice.duration_ns <= 0)
		return;
	if (slice.state == TK_RUNNING)
		slice.stack = TK_NO_STACK;
	if (slice.start_ns == end_of(*last) && slice.state == last->state &&
	    slice.stack.i == last->stack.i) {
		last->duration_ns += slice.duration_ns;
		return;
	}
	put_slice(layout);
	*last = slice;
}

// INT64_MAX if there is none.
static int64_t next_wait_ns(struct layout *layout)
{
	const struct tk_samples *samples = layout->samples;
	while (layout->next_wait < samples->count && !is_timed_wait(layout, layout->next_wait))
		layout->next_wait++;
	return layout->next_wait < samples->count ? samples->start_ns[layout->next_wait]
						  : INT64_MAX;
}

static void add_next_wait(struct layout *layout)
{
	struct tk_sample wait = tk_sample_at(layout->samples, layout->next_wait);
	wait.start_ns = TK_MAX(wait.start_ns, end_of(layout->slice));
	wait.duration_ns =
		TK_MIN(time_of(layout, layout->next_wait), TK_MAX_TIME_NS - wait.start_ns);
	layout->next_wait++;
	add_slice(layout, wait);
}

static void add_around_waits(struct layout *layout, struct tk_sample sample, int64_t left_ns)
{
	while (left_ns) {
		sample.start_ns = TK_MAX(sample.start_ns, end_of(layout->slice));
		int64_t limit_ns = TK_MIN(next_wait_ns(layout), TK_MAX_TIME_NS);
		if (sample.start_ns >= TK_MAX_TIME_NS)
			return;
		if (limit_ns <= sample.start_ns) {
			add_next_wait(layout);
			continue;
		}
		sample.duration_ns = TK_MIN(left_ns, limit_ns - sample.start_ns);
		left_ns -= sample.duration_ns;
		add_slice(layout, sample);
	}
}

void tk_pf_put_states(struct tk_pf_writer *writer, const struct tk_pf_out_thread *thread)
{
	const struct tk_profile *profile = writer->profile;
	const struct tk_samples *samples = &thread->thread->samples;
	if (profile->timeless || !samples->count ||
	    !profile->values.items[profile->default_value].ns_per_unit)
		return;
	struct layout layout = {writer, samples, tk_pf_put_track_below(writer, thread, "state"),
				.slice = {.start_ns = -TK_MAX_TIME_NS - 1}};
	for (size_t row = 0; row < samples->count; row++)
		if (!is_timed_wait(&layout, row))
			add_around_waits(&layout, tk_sample_at(samples, row),
					 time_of(&layout, row));
	while (next_wait_ns(&layout) != INT64_MAX)
		add_next_wait(&layout);
	put_slice(&layout);
}
