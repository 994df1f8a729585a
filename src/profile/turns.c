// Finds the long turns of a scheduler's worker, and the turn that never ended.
#include "profile/turns.h"

#include "profile/call_paths.h"
#include "profile/known_waits.h"

static struct tk_turn span_of(const struct tk_samples *samples, size_t row)
{
	int64_t start_ns = samples->start_ns[row];
	return (struct tk_turn){start_ns, start_ns + tk_sample_duration_ns(samples, row)};
}

bool tk_is_sampled(const struct tk_turn_finder *finder, struct tk_turn turn, size_t *first)
{
	const struct tk_samples *samples = &finder->thread->samples;
	const struct tk_profile *profile = finder->profile;
	while (*first < samples->count && span_of(samples, *first).end_ns < turn.start_ns)
		++*first;
	double units = 0;
	for (size_t row = *first; row < samples->count && samples->start_ns[row] < turn.end_ns;
	     row++)
		units += span_of(samples, row).end_ns < turn.start_ns
				 ? 0
				 : tk_sample_value(samples, row, profile->default_value);
	return units * profile->values.items[profile->default_value].ns_per_unit >=
	       (double)(turn.end_ns - turn.start_ns) / 2;
}

static int compare_waits(const void *a, const void *b)
{
	const struct tk_loop_wait *x = a, *y = b;
	return (x->start_ns > y->start_ns) - (x->start_ns < y->start_ns);
}

bool tk_find_scheduler_turns(const struct tk_turn_finder *finder)
{
	const struct tk_samples *samples = &finder->thread->samples;
	if (!memchr(finder->roles, TK_WAIT_SCHEDULER, samples->count) &&
	    !(finder->loops->waits.count &&
	      tk_is_scheduler_thread(finder->profile, finder->thread)))
		return false;
	struct tk_loops *loops = finder->loops;
	// A wait without a stack may have been the scheduler's, so no jank is claimed across it.
	for (size_t row = 0; row < samples->count; row++) {
		enum tk_wait_role role = finder->roles[row];
		struct tk_turn wait = span_of(samples, row);
		if (role == TK_WAIT_SCHEDULER || (role == TK_WAIT_UNKNOWN && loops->waits.count))
			TK_PUSH(loops->waits,
				{wait.start_ns, wait.end_ns, TK_MAX_TIME_NS,
				 role == TK_WAIT_SCHEDULER ? samples->stack[row] : TK_NO_STACK,
				 .ends_turn = role == TK_WAIT_SCHEDULER});
	}
	qsort(loops->waits.items, loops->waits.count, sizeof *loops->waits.items, compare_waits);
	loops->janks.count = 0;
	int64_t free_ns = loops->waits.items[0].end_ns; // When the last wait so far ended.
	size_t first_row = 0;
	for (size_t i = 1; i < loops->waits.count; i++) {
		const struct tk_loop_wait *wait = &loops->waits.items[i];
		struct tk_turn turn = {TK_MAX(free_ns, wait->start_ns - wait->gap_ns),
				       wait->start_ns};
		if (wait->ends_turn && turn.end_ns - turn.start_ns >= finder->jank_ns &&
		    tk_is_sampled(finder, turn, &first_row))
			TK_PUSH(loops->janks, turn);
		free_ns = TK_MAX(free_ns, wait->end_ns);
	}
	return true;
}

// Guesses, from the stack of its wait alone, the least depth of the function that runs the loop.
// That function may wait through a helper or two. The thread's first function is taken for the loop
// only if it makes the call itself.
static size_t guess_loop_depth(const struct tk_profile *profile, const tk_call_path *wait)
{
	enum {
		MOST_HELPERS = 2
	};
	size_t end = wait->count, entry = 0;
	while (end && tk_is_in_libc(profile, tk_call_at_depth(wait, end - 1)))
		end--;
	while (entry < end && !tk_is_in_libc(profile, tk_call_at_depth(wait, entry)))
		entry++;
	entry = entry == end ? 0 : entry;
	while (entry < end && tk_is_in_libc(profile, tk_call_at_depth(wait, entry)))
		entry++;
	size_t above_helpers = end > MOST_HELPERS ? end - MOST_HELPERS : 0;
	return TK_MIN(end, TK_MAX(entry + 2, above_helpers));
}

// Whether `stack` is in the function that runs the loop. Earlier turns show which that is.
static bool is_inside_loop(const struct tk_turn_finder *finder, struct tk_turn loop,
			   tk_stack_id wait, tk_stack_id stack)
{
	const struct tk_profile *profile = finder->profile;
	if (tk_known_loop(profile, stack) == TK_LOOP_HANDLER)
		return true;
	TK_AUTO(call_path) tk_call_path path = {0};
	tk_call_path_of(profile, wait, &path);
	size_t depth = tk_shared_depth(profile, &path, stack, NULL);
	bool inside = depth >= guess_loop_depth(profile, &path);
	const struct tk_samples *samples = &finder->thread->samples;
	TK_AUTO(map) struct tk_map tried = {0};
	for (size_t row = 0; !inside && row < samples->count; row++) {
		tk_stack_id earlier = samples->stack[row];
		if (samples->start_ns[row] < loop.start_ns ||
		    samples->start_ns[row] >= loop.end_ns ||
		    tk_sample_state(samples, row) == TK_READY || tk_lacks_stack(profile, earlier) ||
		    tk_map_get(&tried, earlier.i) != TK_NONE)
			continue;
		*tk_map_slot(&tried, earlier.i) = 0;
		size_t turn_depth = tk_shared_depth(profile, &path, earlier, NULL);
		inside = turn_depth && turn_depth <= depth;
	}
	return inside;
}

// Whether the thread was killed, or outlived the recording. One that ends by itself has left its
// loop.
static bool was_cut_short(const struct tk_profile *profile, const struct tk_thread *thread,
			  struct tk_sample last)
{
	// The ends of a process and of its threads are noticed at slightly different times.
	const int64_t slack_ns = 20 * 1000 * 1000;
	const struct tk_process *process = &profile->processes.items[thread->process];
	if (thread->end_ns != TK_NO_TIME &&
	    (process->end_ns == TK_NO_TIME || thread->end_ns < process->end_ns - slack_ns))
		return false;
	if (process->end_ns == TK_NO_TIME || (!thread->main && last.state == TK_BLOCKED))
		return true;
	// The low seven bits of a wait status are the signal that killed the process.
	if (process->has_wait_status)
		return process->wait_status & 0x7f;
	// A program may well exit just after a sleep, a read or a join, but hardly ever while it
	// waits for a lock.
	return last.state == TK_BLOCKED && tk_is_lock_wait(profile, last.stack);
}

void tk_find_unfinished_turn(const struct tk_turn_finder *finder)
{
	const struct tk_loops *loops = finder->loops;
	const struct tk_samples *samples = &finder->thread->samples;
	const struct tk_loop_wait *last = NULL;
	struct tk_turn loop = {TK_MAX_TIME_NS, TK_NO_TIME};
	for (size_t i = 0; i < loops->waits.count; i++) {
		const struct tk_loop_wait *wait = &loops->waits.items[i];
		loop.end_ns = TK_MAX(loop.end_ns, wait->end_ns);
		if (wait->ends_turn && (!last || wait->end_ns >= last->end_ns))
			last = wait;
	}
	if (!last)
		return;
	for (size_t i = 0; i < loops->waits.count; i++)
		if (loops->waits.items[i].stack.i == last->stack.i)
			loop.start_ns = TK_MIN(loop.start_ns, loops->waits.items[i].end_ns);

	struct tk_turn turn = {loop.end_ns, loop.end_ns, .unfinished = true,
			       .estimated = loops->polled};
	size_t latest = samples->count; // The turn's last sample that says where the thread is.
	for (size_t row = 0; row < samples->count; row++) {
		struct tk_turn span = span_of(samples, row);
		turn.end_ns = TK_MAX(turn.end_ns, span.end_ns);
		if (finder->roles[row] == TK_WAIT_OF_LOOP && span.start_ns >= turn.start_ns)
			turn.start_ns = span.end_ns;
		else if (span.end_ns > turn.start_ns && tk_sample_state(samples, row) != TK_READY &&
			 !tk_lacks_stack(finder->profile, samples->stack[row]))
			latest = row;
	}
	if (latest < samples->count && finder->roles[latest] != TK_WAIT_OF_LOOP &&
	    tk_sample_state(samples, latest) != TK_IDLE &&
	    turn.end_ns - turn.start_ns >= finder->jank_ns &&
	    tk_is_sampled(finder, turn, &(size_t){0}) &&
	    was_cut_short(finder->profile, finder->thread, tk_sample_at(samples, latest)) &&
	    (last->stack.i == TK_NONE ||
	     is_inside_loop(finder, loop, last->stack, samples->stack[latest])))
		TK_PUSH(finder->loops->janks, turn);
}
