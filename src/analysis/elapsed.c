// Measures a run's elapsed time.
//
// Time spent ready to run depends on what else the machine is doing, so it is taken out. Threads
// that wait for a CPU at the same time delay the run only once. The timeline is therefore cut into
// slices, and each slice's ready time is divided by the number of threads that wanted a CPU in it.
#include "analysis/elapsed.h"

#include <math.h>

#include "profile/summed.h"

enum {
	MOST_SLICES = 256,
	// The recorder places ready time only to within about this much.
	SHORTEST_SLICE_NS = 20 * 1000 * 1000,
};

struct times {
	double all_ns;
	double runnable_ns; // Running or ready.
	double ready_ns;
};

struct slices {
	struct tk_span span;
	int64_t width_ns;
	size_t count;
	struct times sum[MOST_SLICES];     // Over the threads.
	struct times longest[MOST_SLICES]; // Of any one thread.
	bool drops_samples;
};

static struct tk_pieces pieces_in_all_states(const struct tk_result *result, uint32_t thread)
{
	struct tk_pieces pieces = tk_selection_pieces(result->selection, thread);
	pieces.states = TK_ALL_STATES;
	return pieces;
}

static struct tk_span span_of_samples(const struct tk_result *result)
{
	struct tk_span span = {TK_MAX_TIME_NS, -TK_MAX_TIME_NS};
	for (uint32_t thread = 0; thread < result->profile->threads.count; thread++) {
		struct tk_pieces pieces = pieces_in_all_states(result, thread);
		for (struct tk_piece piece; tk_pieces_next(&pieces, &piece);) {
			span.start_ns = TK_MIN(span.start_ns, piece.sample.start_ns);
			span.end_ns = TK_MAX(span.end_ns,
					     piece.sample.start_ns + piece.sample.duration_ns);
		}
	}
	return span;
}

static void add_time(struct times *times, enum tk_state state, double ns)
{
	times->all_ns += ns;
	times->runnable_ns += state <= TK_READY ? ns : 0;
	times->ready_ns += state == TK_READY ? ns : 0;
}

// Spreads `ns` evenly over the sample's duration.
static void spread(const struct slices *slices, struct tk_sample sample, double ns,
		   struct times *times)
{
	int64_t at_ns = sample.start_ns - slices->span.start_ns,
		end_ns = at_ns + sample.duration_ns;
	int64_t slice = at_ns / slices->width_ns;
	if (!sample.duration_ns)
		add_time(&times[slice], sample.state, ns);
	for (int64_t next_ns; at_ns < end_ns; at_ns = next_ns, slice++) {
		next_ns = TK_MIN(end_ns, (slice + 1) * slices->width_ns);
		add_time(&times[slice], sample.state,
			 ns * (double)(next_ns - at_ns) / (double)sample.duration_ns);
	}
}

static void add_thread(struct slices *slices, const struct tk_result *result, uint32_t thread)
{
	struct times own[MOST_SLICES] = {0};
	double ns_per_unit = tk_selection_ns_per_unit(result->selection);
	slices->drops_samples |= result->selection->spans[thread].count > 1;
	struct tk_pieces pieces = pieces_in_all_states(result, thread);
	for (struct tk_piece piece; tk_pieces_next(&pieces, &piece);) {
		if (tk_result_row(result, piece.sample.stack) != TK_NONE)
			spread(slices, piece.sample, piece.weight * ns_per_unit, own);
		else
			slices->drops_samples |= piece.sample.stack.i != TK_NONE;
	}
	for (size_t i = 0; i < slices->count; i++) {
		struct times *sum = &slices->sum[i], *longest = &slices->longest[i];
		sum->all_ns += own[i].all_ns;
		sum->runnable_ns += own[i].runnable_ns;
		sum->ready_ns += own[i].ready_ns;
		longest->all_ns = fmax(longest->all_ns, own[i].all_ns);
		longest->runnable_ns = fmax(longest->runnable_ns, own[i].runnable_ns);
	}
}

// The clock time that several threads' times cover in a slice. A sample counts whole in the slice
// where it was taken, so one thread can have more time there than the slice is wide.
static double covered_ns(const struct slices *slices, double sum_ns, double longest_ns)
{
	return fmin(sum_ns, fmax((double)slices->width_ns, longest_ns));
}

static bool has_timeline(const struct tk_result *result)
{
	const struct tk_profile *profile = result->profile;
	for (size_t thread = 0; thread < profile->threads.count; thread++)
		if (tk_thread_is_summed(profile, &profile->threads.items[thread]))
			return false;
	return !profile->timeless && tk_selection_ns_per_unit(result->selection) > 0;
}

struct tk_elapsed tk_result_elapsed(const struct tk_result *result)
{
	if (!has_timeline(result))
		return (struct tk_elapsed){0};
	struct slices slices = {.span = span_of_samples(result)};
	int64_t span_ns = slices.span.end_ns - slices.span.start_ns;
	if (span_ns <= 0)
		return (struct tk_elapsed){0};
	slices.width_ns = TK_MAX(span_ns / MOST_SLICES + 1, (int64_t)SHORTEST_SLICE_NS);
	slices.count = (size_t)(span_ns / slices.width_ns + 1);
	for (uint32_t thread = 0; thread < result->profile->threads.count; thread++)
		if (result->profile->threads.items[thread].samples.count)
			add_thread(&slices, result, thread);

	double kept_ns = 0, delay_ns = 0, runnable_ns = 0, any_runnable_ns = 0;
	for (size_t i = 0; i < slices.count; i++) {
		struct times sum = slices.sum[i], longest = slices.longest[i];
		double any_ns = covered_ns(&slices, sum.runnable_ns, longest.runnable_ns);
		kept_ns += covered_ns(&slices, sum.all_ns, longest.all_ns);
		delay_ns += sum.runnable_ns > 0 ? sum.ready_ns * any_ns / sum.runnable_ns : 0;
		runnable_ns += sum.runnable_ns;
		any_runnable_ns += any_ns;
	}
	double clock_ns = slices.drops_samples ? kept_ns : (double)span_ns;
	return (struct tk_elapsed){.clock_ns = clock_ns,
				   .uncontended_ns = fmax(clock_ns - delay_ns, 0),
				   .asleep_ns = round(fmax(clock_ns - any_runnable_ns, 0)),
				   .parallel = runnable_ns > 1.1 * any_runnable_ns};
}
