// Finds the long turns of a loop whose calls no agent has timed.
//
// A turn lies between two samples of the loop's wait. A call that found work ready, and so did not
// sleep, leaves no sample, so many short turns can look like one long one. They are told apart by
// the functions that the loop calls: if these keep changing, the loop is going round.
#include "profile/call_paths.h"
#include "profile/known_waits.h"
#include "profile/turns.h"

enum {
	// One turn may go through a few handlers, but not back and forth among them.
	MOST_CHANGES = 4,
};

// The samples from `first` up to `end` start between two waits.
struct gap {
	struct tk_turn span;
	size_t first;
	size_t end;
	tk_stack_id wait; // The one before it.
};

static void add_if_long(const struct tk_turn_finder *finder, struct tk_turn turn, size_t first_row)
{
	turn.estimated = true;
	if (turn.end_ns - turn.start_ns >= finder->jank_ns &&
	    tk_is_sampled(finder, turn, &first_row))
		TK_PUSH(finder->loops->janks, turn);
}

// An unbroken stretch of time in one function that the loop called.
struct stay {
	struct tk_turn span;
	size_t first_row;
	tk_func_id callee;
};

static void add_turns(const struct tk_turn_finder *finder, struct gap gap)
{
	const struct tk_profile *profile = finder->profile;
	const struct tk_samples *samples = &finder->thread->samples;
	TK_AUTO(call_path) tk_call_path wait = {0};
	tk_call_path_of(profile, gap.wait, &wait);
	TK_ARRAY(struct stay) stays = {0};
	for (size_t row = gap.first; row < gap.end; row++) {
		struct tk_sample sample = tk_sample_at(samples, row);
		tk_func_id callee = TK_NO_FUNC;
		if (sample.state != TK_READY && !tk_lacks_stack(profile, sample.stack))
			tk_shared_depth(profile, &wait, sample.stack, &callee);
		if (callee.i == TK_NONE)
			continue;
		int64_t end_ns = TK_MIN(sample.start_ns + sample.duration_ns, gap.span.end_ns);
		struct stay *last = stays.count ? &stays.items[stays.count - 1] : NULL;
		if (last && last->callee.i == callee.i) {
			last->span.end_ns = TK_MAX(last->span.end_ns, end_ns);
			continue;
		}
		int64_t start_ns =
			TK_MAX(sample.start_ns, last ? last->span.end_ns : gap.span.start_ns);
		TK_PUSH(stays, {{start_ns, TK_MAX(start_ns, end_ns)}, row, callee});
	}
	if (stays.count <= MOST_CHANGES + 1)
		add_if_long(finder, gap.span, gap.first);
	for (size_t i = 0; stays.count > MOST_CHANGES + 1 && i < stays.count; i++)
		add_if_long(finder, stays.items[i].span, stays.items[i].first_row);
	free(stays.items);
}

// The time between one loop and the next is no turn of either.
static bool is_same_loop(const struct tk_profile *profile, tk_stack_id before, tk_stack_id after)
{
	if (before.i == after.i || tk_is_condition_wait(profile, before) ||
	    tk_known_loop(profile, before) == TK_LOOP_OWN_WAIT)
		return true;
	TK_AUTO(call_path) tk_call_path path = {0};
	tk_call_path_of(profile, before, &path);
	return tk_shared_depth(profile, &path, after, NULL) + 1 >= path.count;
}

// Whether a running sample caught the thread in the loop's call, which shows that it made one.
static bool is_in_call(const struct tk_turn_finder *finder, tk_stack_id wait, tk_stack_id stack)
{
	const struct tk_profile *profile = finder->profile;
	return wait.i != TK_NONE && stack.i != TK_NONE && tk_is_in_libc(profile, wait) &&
	       tk_stack_frame(profile, stack)->func.i == tk_stack_frame(profile, wait)->func.i &&
	       profile->stacks.parent[stack.i].i == profile->stacks.parent[wait.i].i;
}

// A turn starts once the woken thread has a CPU. A ready sample spans the whole time between two
// polls, so this goes by the sample's weight, and not by its end.
static int64_t after_ready_ns(const struct tk_turn_finder *finder, size_t row, int64_t woken_ns)
{
	const struct tk_samples *samples = &finder->thread->samples;
	int64_t end_ns = samples->start_ns[row] + tk_sample_duration_ns(samples, row);
	double ready_ns =
		tk_sample_value(samples, row, 0) * finder->profile->values.items[0].ns_per_unit;
	if (woken_ns == TK_NO_TIME || end_ns <= woken_ns || !(ready_ns > 0))
		return woken_ns;
	return woken_ns + (int64_t)TK_MIN(ready_ns, (double)(end_ns - woken_ns));
}

void tk_find_polled_turns(const struct tk_turn_finder *finder)
{
	const struct tk_samples *samples = &finder->thread->samples;
	struct tk_loops *loops = finder->loops;
	loops->waits.count = loops->janks.count = 0;
	struct gap gap = {{TK_NO_TIME}, .wait = TK_NO_STACK};
	for (size_t row = 0; row < samples->count; row++) {
		struct tk_sample sample = tk_sample_at(samples, row);
		bool of_loop = finder->roles[row] == TK_WAIT_OF_LOOP;
		if (of_loop && sample.state == TK_READY) {
			gap.span.start_ns = after_ready_ns(finder, row, gap.span.start_ns);
			continue;
		}
		if (of_loop && tk_is_go_wait(finder->profile, sample.stack))
			return;
		// A wait without a stack may have been the loop's, so no jank is claimed across it.
		bool unknown = finder->roles[row] == TK_WAIT_UNKNOWN;
		if (!of_loop && !unknown &&
		    !(sample.state == TK_RUNNING && is_in_call(finder, gap.wait, sample.stack)))
			continue;
		gap.span.end_ns = sample.start_ns;
		gap.end = row;
		if (gap.wait.i != TK_NONE && !unknown &&
		    gap.span.end_ns - gap.span.start_ns >= finder->jank_ns &&
		    is_same_loop(finder->profile, gap.wait, sample.stack))
			add_turns(finder, gap);
		int64_t end_ns = sample.start_ns + sample.duration_ns;
		TK_PUSH(loops->waits, {sample.start_ns, end_ns, 0,
				       of_loop ? sample.stack : TK_NO_STACK, .ends_turn = of_loop});
		gap.span.start_ns = TK_MAX(gap.span.start_ns, end_ns);
		gap.first = row + 1;
		gap.wait = of_loop ? sample.stack : gap.wait;
	}
}
