// Takes what happened in a pause out of a profile.
#include "record/output/pauses.h"

#include "base/search.h"
#include "process/clock.h"
#include "record/model/samples.h"
#include "record/sources/agent/image.h"

// No event is reported this long after it ends.
#define MEMORY_NS (60 * TK_SECOND)

void tk_pauses_set(tk_pauses *pauses, bool paused, int64_t now_ns)
{
	if (paused == tk_is_paused(pauses))
		return;
	if (paused)
		TK_PUSH(*pauses, {.start_ns = now_ns, .end_ns = INT64_MAX, .marked_ns = now_ns});
	else
		pauses->items[pauses->count - 1].end_ns = now_ns;
}

void tk_pauses_follow(tk_pauses *pauses, struct tk_recording *recording, bool again)
{
	if (!pauses->count)
		return;
	struct tk_pause *last = &pauses->items[pauses->count - 1];
	bool paused = tk_is_paused(pauses);
	int64_t edge_ns = paused ? last->start_ns : last->end_ns;
	bool new_edge = edge_ns != last->followed_ns;
	if (!new_edge && !(paused && again))
		return;
	last->followed_ns = edge_ns;
	for (size_t i = 0; i < recording->processes.count; i++) {
		const struct tk_recorded_process *process = recording->processes.items[i];
		if (process->image)
			tk_image_enable_timers(process->image, !paused);
		for (size_t k = 0; new_edge && k < process->threads.count; k++)
			tk_thread_settle(recording, process->threads.items[k], edge_ns, true);
	}
}

// The first pause that ends after `time_ns`, or the end of the list.
static const struct tk_pause *pause_after(const tk_pauses *pauses, int64_t time_ns)
{
	return pauses->items + TK_LOWER_BOUND(i, pauses->count, pauses->items[i].end_ns <= time_ns);
}

static bool is_inside(const tk_pauses *pauses, int64_t start_ns, int64_t end_ns)
{
	const struct tk_pause *pause = pause_after(pauses, start_ns);
	return pause < pauses->items + pauses->count && pause->start_ns <= start_ns &&
	       end_ns <= pause->end_ns;
}

static void keep_piece(const struct tk_samples *from, size_t row, int64_t start_ns, int64_t end_ns,
		       struct tk_samples *to)
{
	struct tk_sample sample = tk_sample_at(from, row);
	double share =
		sample.duration_ns ? (double)(end_ns - start_ns) / (double)sample.duration_ns : 1;
	sample.start_ns = start_ns;
	sample.duration_ns = end_ns - start_ns;
	size_t kept = tk_samples_add(to, sample);
	tk_samples_set_value(to, kept, 0, tk_sample_value(from, row, 0) * share);
	for (uint32_t value = 1; value < TK_MAX_VALUES; value++)
		if (from->values[value])
			tk_samples_set_value(to, kept, value, from->values[value][row] * share);
}

// Returns how many points it dropped.
static uint64_t cut_samples(const tk_pauses *pauses, struct tk_samples *samples)
{
	const struct tk_pause *none = pauses->items + pauses->count;
	struct tk_samples kept = {0};
	uint64_t dropped = 0;
	for (size_t row = 0; row < samples->count; row++) {
		int64_t start_ns = samples->start_ns[row];
		int64_t end_ns = start_ns + tk_sample_duration_ns(samples, row);
		if (is_inside(pauses, start_ns, end_ns)) {
			dropped += start_ns == end_ns;
			continue;
		}
		const struct tk_pause *pause = pause_after(pauses, start_ns);
		for (; pause < none && pause->start_ns < end_ns; start_ns = pause++->end_ns)
			if (start_ns < pause->start_ns)
				keep_piece(samples, row, start_ns, pause->start_ns, &kept);
		if (start_ns < end_ns || !tk_sample_duration_ns(samples, row))
			keep_piece(samples, row, start_ns, end_ns, &kept);
	}
	tk_samples_release(samples);
	*samples = kept;
	return dropped;
}

// A marker that is partly recorded stays whole, since its length is what it tells.
static void cut_markers(const tk_pauses *pauses, struct tk_thread *thread)
{
	size_t kept = 0;
	for (size_t row = 0; row < thread->markers.count; row++) {
		struct tk_marker marker = thread->markers.items[row];
		if (!is_inside(pauses, marker.start_ns, TK_MAX(marker.start_ns, marker.end_ns)))
			thread->markers.items[kept++] = marker;
	}
	thread->markers.count = kept;
}

// A block from a pause that outlives it still holds memory, but its allocation is not recorded.
static void cut_stream_samples(const tk_pauses *pauses, tk_stream_samples *samples)
{
	size_t kept = 0;
	for (size_t row = 0; row < samples->count; row++) {
		struct tk_stream_sample sample = samples->items[row];
		int64_t end_ns = TK_MAX(sample.time_ns, sample.free_ns);
		if (!sample.id && is_inside(pauses, sample.time_ns, end_ns))
			continue;
		sample.inherited |= is_inside(pauses, sample.time_ns, sample.time_ns);
		samples->items[kept++] = sample;
	}
	samples->count = kept;
}

static void cut_waits(const tk_pauses *pauses, struct tk_thread *thread)
{
	size_t kept = 0;
	for (size_t row = 0; row < thread->waits.count; row++) {
		struct tk_wait wait = thread->waits.items[row];
		if (wait.end_ns == TK_NO_TIME || !is_inside(pauses, wait.start_ns, wait.end_ns))
			thread->waits.items[kept++] = wait;
	}
	thread->waits.count = kept;
}

// The last of a run stays, so that the counter has its true value when the recording resumes.
static void cut_points(const tk_pauses *pauses, struct tk_counter *counter)
{
	struct tk_counter_point *points = counter->points.items;
	size_t kept = 0;
	for (size_t row = 0; row < counter->points.count; row++)
		if (row + 1 == counter->points.count ||
		    !is_inside(pauses, points[row].time_ns, points[row + 1].time_ns))
			points[kept++] = points[row];
	counter->points.count = kept;
}

static void mark(struct tk_profile *profile, struct tk_pause *pause, int64_t end_ns)
{
	for (size_t i = 0; pause->marked_ns < end_ns && i < profile->threads.count; i++) {
		struct tk_thread *thread = &profile->threads.items[i];
		if (!thread->main ||
		    (thread->end_ns != TK_NO_TIME && thread->end_ns < pause->marked_ns))
			continue;
		TK_PUSH(thread->markers, {.start_ns = pause->marked_ns,
					  .end_ns = end_ns,
					  .name = tk_intern(profile, "Recording paused"),
					  .stack = TK_NO_STACK,
					  .category = TK_NO_CATEGORY});
		break;
	}
	pause->marked_ns = end_ns;
}

void tk_pauses_apply(tk_pauses *pauses, struct tk_recording *recording, bool marks_all)
{
	if (!pauses->count)
		return;
	struct tk_profile *profile = recording->profile;
	for (size_t i = 0; i < profile->threads.count; i++) {
		struct tk_thread *thread = &profile->threads.items[i];
		uint64_t dropped =
			thread->samples.count ? cut_samples(pauses, &thread->samples) : 0;
		recording->samples -= TK_MIN(dropped, recording->samples);
		cut_markers(pauses, thread);
		cut_waits(pauses, thread);
		cut_stream_samples(pauses, &thread->stream_samples);
	}
	for (size_t i = 0; i < profile->counters.count; i++)
		cut_points(pauses, &profile->counters.items[i]);

	size_t kept = 0;
	for (size_t i = 0; i < pauses->count; i++) {
		struct tk_pause *pause = &pauses->items[i];
		if (marks_all || pause->end_ns != INT64_MAX)
			mark(profile, pause, TK_MIN(pause->end_ns, recording->now_ns));
		if (pause->end_ns > recording->now_ns - MEMORY_NS)
			pauses->items[kept++] = *pause;
	}
	pauses->count = kept;
}
