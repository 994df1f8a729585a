// Gives each wait its final state, so that no thread is idle and janky at once.
#include "profile/idle.h"

#include "profile/known_waits.h"
#include "profile/loops.h"

typedef TK_ARRAY(struct tk_loop_calls) run_list;

// What has been worked out of each stack that some thread waits in.
struct wait {
	uint64_t place;
	bool for_job;
};

struct waits {
	const struct tk_profile *profile;
	uint32_t *numbers; // For each stack, 0 or one past its place in `known`.
	TK_ARRAY(struct wait) known;
};

static int compare_runs(const void *a, const void *b)
{
	const struct tk_loop_calls *x = a, *y = b;
	if (x->image != y->image)
		return x->image < y->image ? -1 : 1;
	return (x->start_ns > y->start_ns) - (x->start_ns < y->start_ns);
}

// Takes the runs out of the thread's markers, and their fields out of its fields.
static run_list take_runs(struct tk_thread *thread)
{
	run_list runs = {0};
	size_t kept = 0;
	for (size_t i = 0; i < thread->markers.count; i++) {
		const struct tk_marker *marker = &thread->markers.items[i];
		struct tk_loop_calls run;
		if (tk_loop_calls_get(thread, marker, &run))
			TK_PUSH(runs, run);
		else
			thread->markers.items[kept++] = *marker;
	}
	thread->markers.count = kept;
	if (!kept)
		TK_CLEAR(thread->fields);
	if (runs.count)
		qsort(runs.items, runs.count, sizeof *runs.items, compare_runs);
	return runs;
}

static void find_loops(const struct tk_profile *profile, struct tk_thread *thread,
		       struct tk_loops *loops)
{
	run_list runs = take_runs(thread);
	for (size_t first = 0, end = 0; first < runs.count; first = end) {
		while (end < runs.count && runs.items[end].image == runs.items[first].image)
			end++;
		tk_loops_find(loops, profile, runs.items + first, end - first);
	}
	free(runs.items);
}

// A finished profile that is named again has its janks already.
static void recall_janks(const struct tk_thread *thread, struct tk_loops *loops)
{
	for (size_t i = 0; i < thread->markers.count; i++) {
		const struct tk_marker *marker = &thread->markers.items[i];
		if (marker->kind == TK_MARKER_JANK && marker->end_ns != TK_NO_TIME)
			TK_PUSH(loops->janks, {marker->start_ns, marker->end_ns});
	}
}

static const struct wait *wait_at(struct waits *waits, tk_stack_id stack)
{
	if (!waits->numbers)
		waits->numbers = TK_NEW(uint32_t, waits->profile->stacks.count);
	if (!waits->numbers[stack.i]) {
		TK_PUSH(waits->known, {tk_wait_place(waits->profile, stack),
				       tk_is_pool_wait(waits->profile, stack)});
		waits->numbers[stack.i] = (uint32_t)waits->known.count;
	}
	return &waits->known.items[waits->numbers[stack.i] - 1];
}

// The first jank that ends after `time_ns`, or NULL.
static const struct tk_turn *jank_after(const struct tk_loops *loops, int64_t time_ns)
{
	size_t low = 0;
	for (size_t high = loops->janks.count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (loops->janks.items[middle].end_ns <= time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low < loops->janks.count ? &loops->janks.items[low] : NULL;
}

// The ends of a wait that was timed from outside are guesses, and those of a jank are exact.
// False if the wait lies within a jank.
static bool keep_out_of_janks(const struct tk_loops *loops, struct tk_samples *samples, size_t row)
{
	int64_t start_ns = samples->start_ns[row];
	int64_t end_ns = start_ns + tk_sample_duration_ns(samples, row);
	const struct tk_turn *jank = jank_after(loops, start_ns);
	if (jank && jank->start_ns <= start_ns) {
		if (jank->end_ns >= end_ns)
			return false;
		start_ns = jank->end_ns;
		jank = jank_after(loops, start_ns);
	}
	if (jank && jank->start_ns >= start_ns)
		end_ns = TK_MIN(end_ns, jank->start_ns);
	samples->start_ns[row] = start_ns;
	tk_samples_set_duration(samples, row, end_ns - start_ns);
	return true;
}

static void settle_states(struct waits *waits, const struct tk_loops *loops,
			  struct tk_samples *samples)
{
	for (size_t row = 0; samples->state && row < samples->count; row++) {
		if (samples->state[row] < TK_BLOCKED || samples->stack[row].i == TK_NONE)
			continue;
		const struct wait *wait = wait_at(waits, samples->stack[row]);
		if (samples->state[row] == TK_IDLE || wait->for_job ||
		    tk_map_get(&loops->places, wait->place) != TK_NONE)
			samples->state[row] =
				keep_out_of_janks(loops, samples, row) ? TK_IDLE : TK_BLOCKED;
	}
}

void tk_profile_find_idle(struct tk_profile *profile, bool newly_named)
{
	struct waits waits = {profile};
	for (size_t i = 0; i < profile->threads.count; i++) {
		struct tk_thread *thread = &profile->threads.items[i];
		TK_AUTO(loops) struct tk_loops loops = {0};
		find_loops(profile, thread, &loops);
		if (!newly_named && !loops.places.entries.count && !loops.janks.count)
			continue;
		size_t found = loops.janks.count;
		if (!found)
			recall_janks(thread, &loops);
		settle_states(&waits, &loops, &thread->samples);
		for (size_t k = 0; k < found; k++)
			TK_PUSH(thread->markers, {.start_ns = loops.janks.items[k].start_ns,
						  .end_ns = loops.janks.items[k].end_ns,
						  .name = tk_intern(profile, TK_JANK_NAME),
						  .stack = TK_NO_STACK,
						  .category = TK_NO_CATEGORY,
						  .kind = TK_MARKER_JANK});
	}
	free(waits.numbers);
	free(waits.known.items);
}
