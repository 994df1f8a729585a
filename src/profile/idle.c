// Decides whether each wait is idle or blocked, and keeps idle time out of janks.
#include "profile/idle.h"

#include "base/hash.h"
#include "base/search.h"
#include "profile/condition_loops.h"
#include "profile/culprits.h"
#include "profile/known_waits.h"
#include "profile/turns.h"

typedef TK_ARRAY(struct tk_loop_calls) run_list;

// What is cached for each stack that some thread waits in.
struct wait {
	uint64_t place;
	enum tk_wait_role role; // By the stack alone, whichever thread waits.
};

struct waits {
	const struct tk_profile *profile;
	uint32_t *numbers; // For each stack, 0, or 1 plus its index in `known`.
	TK_ARRAY(struct wait) known;
};

// The futex waits come last.
static int compare_runs(const void *a, const void *b)
{
	const struct tk_loop_calls *x = a, *y = b;
	if ((x->source == TK_LOOP_FUTEX) != (y->source == TK_LOOP_FUTEX))
		return x->source == TK_LOOP_FUTEX ? 1 : -1;
	if (x->image != y->image)
		return x->image < y->image ? -1 : 1;
	return (x->start_ns > y->start_ns) - (x->start_ns < y->start_ns);
}

// Removes the thread's loop-call markers (see loop_calls.h), and returns them as runs.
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

static void find_loops(struct tk_profile *profile, uint32_t index, struct tk_loops *loops)
{
	struct tk_thread *thread = &profile->threads.items[index];
	run_list runs = take_runs(thread);
	size_t calls = runs.count;
	while (calls && runs.items[calls - 1].source == TK_LOOP_FUTEX)
		calls--;
	for (size_t first = 0, end = 0; first < calls; first = end) {
		while (end < calls && runs.items[end].image == runs.items[first].image)
			end++;
		tk_loops_find(loops, profile, runs.items + first, end - first);
	}
	if (!loops->waits.count && calls < runs.count)
		tk_find_condition_loop(loops, profile, index, runs.items + calls,
				       runs.count - calls);
	free(runs.items);
}

// `tokay symbolicate` finishes a profile a second time, when its janks are markers already.
static void recall_janks(const struct tk_thread *thread, struct tk_loops *loops)
{
	for (size_t i = 0; i < thread->markers.count; i++) {
		const struct tk_marker *marker = &thread->markers.items[i];
		if (marker->kind == TK_MARKER_JANK && marker->end_ns != TK_NO_TIME)
			TK_PUSH(loops->janks, {marker->start_ns, marker->end_ns});
	}
}

static enum tk_wait_role role_of_stack(const struct tk_profile *profile, tk_stack_id stack)
{
	if (tk_lacks_stack(profile, stack))
		return TK_WAIT_UNKNOWN;
	if (tk_is_scheduler_wait(profile, stack))
		return TK_WAIT_SCHEDULER;
	return tk_is_pool_wait(profile, stack) ? TK_WAIT_FOR_JOB : TK_WAIT_IN_TURN;
}

static const struct wait *wait_at(struct waits *waits, tk_stack_id stack)
{
	if (!waits->numbers)
		waits->numbers = TK_NEW(uint32_t, waits->profile->stacks.count);
	if (!waits->numbers[stack.i]) {
		TK_PUSH(waits->known, {tk_wait_place(waits->profile, stack),
				       role_of_stack(waits->profile, stack)});
		waits->numbers[stack.i] = (uint32_t)waits->known.count;
	}
	return &waits->known.items[waits->numbers[stack.i] - 1];
}

// The tk_wait_role of each sample. A running sample has TK_WAIT_IN_TURN. Free it.
static uint8_t *find_roles(struct waits *waits, const struct tk_loops *loops,
			   const struct tk_thread *thread)
{
	const struct tk_samples *samples = &thread->samples;
	bool of_scheduler = tk_is_scheduler_thread(waits->profile, thread);
	uint8_t *roles = TK_NEW(uint8_t, samples->count);
	for (size_t row = 0; samples->state && row < samples->count; row++) {
		if (samples->state[row] == TK_RUNNING || samples->stack[row].i == TK_NONE)
			continue;
		const struct wait *wait = wait_at(waits, samples->stack[row]);
		bool of_loop = wait->role != TK_WAIT_SCHEDULER &&
			       tk_map_get(&loops->places, wait->place) != TK_NONE;
		roles[row] = (uint8_t)(of_loop ? TK_WAIT_OF_LOOP : wait->role);
		// Ready time has the stack of the wait just before it, or else of a running sample.
		if (samples->state[row] == TK_READY && roles[row] == TK_WAIT_UNKNOWN)
			roles[row] = TK_WAIT_IN_TURN;
		else if (of_scheduler && !roles[row] &&
			 tk_is_nameless_futex_wait(waits->profile, samples->stack[row]))
			roles[row] = TK_WAIT_UNKNOWN;
	}
	return roles;
}

// The first jank that ends after `time_ns`, or NULL.
static const struct tk_turn *jank_after(const struct tk_loops *loops, int64_t time_ns)
{
	size_t low = TK_LOWER_BOUND(i, loops->janks.count, loops->janks.items[i].end_ns <= time_ns);
	return low < loops->janks.count ? &loops->janks.items[low] : NULL;
}

// Shortens an idle wait so that it overlaps no jank. The recorder only estimates when a polled wait
// began and ended, while a jank's times are exact. False if the whole wait lies within a jank.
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

static void settle_states(const struct tk_loops *loops, const uint8_t *roles,
			  struct tk_samples *samples)
{
	for (size_t row = 0; samples->state && row < samples->count; row++) {
		if (samples->state[row] < TK_BLOCKED || samples->stack[row].i == TK_NONE)
			continue;
		if (samples->state[row] == TK_IDLE ||
		    (roles[row] != TK_WAIT_IN_TURN && roles[row] != TK_WAIT_UNKNOWN))
			samples->state[row] =
				keep_out_of_janks(loops, samples, row) ? TK_IDLE : TK_BLOCKED;
	}
}

static void add_flag(struct tk_profile *profile, struct tk_thread *thread, const char *key)
{
	TK_PUSH(thread->fields,
		{.key = tk_intern(profile, key), .type = TK_FIELD_INTEGER, .integer = 1});
}

static void add_jank(struct tk_profile *profile, struct tk_thread *thread, struct tk_turn turn)
{
	TK_PUSH(thread->markers, {.start_ns = turn.start_ns,
				  .end_ns = turn.end_ns,
				  .name = tk_intern(profile, TK_JANK_NAME),
				  .stack = TK_NO_STACK,
				  .first_field = (uint32_t)thread->fields.count,
				  .field_count = turn.unfinished + turn.estimated,
				  .category = TK_NO_CATEGORY,
				  .kind = TK_MARKER_JANK});
	if (turn.unfinished)
		add_flag(profile, thread, TK_UNFINISHED_KEY);
	if (turn.estimated)
		add_flag(profile, thread, "estimated");
}

// The --jank of the recording, which every run of loop calls repeats. 0 if there are none.
static int64_t find_jank_ns(const struct tk_profile *profile)
{
	for (size_t t = 0; t < profile->threads.count; t++) {
		const struct tk_thread *thread = &profile->threads.items[t];
		struct tk_loop_calls run;
		for (size_t i = 0; i < thread->markers.count; i++)
			if (tk_loop_calls_get(thread, &thread->markers.items[i], &run))
				return run.jank_ns;
	}
	return 0;
}

// Threads of one process that wait on a condition variable in the same place are a pool. If one of
// them is known to wait there for work, all do, even those that waited only once.
static void find_pools(struct waits *waits, struct tk_loops *all)
{
	const struct tk_profile *profile = waits->profile;
	TK_AUTO(map) struct tk_map owners = {0};
	for (uint32_t t = 0; t < profile->threads.count; t++)
		for (size_t i = 0; all[t].condition_waits && i < all[t].places.entries.count; i++)
			*tk_map_slot(&owners, tk_hash_add(all[t].places.entries.items[i].key,
							  profile->threads.items[t].process)) = t;
	for (uint32_t t = 0; owners.entries.count && t < profile->threads.count; t++) {
		const struct tk_thread *thread = &profile->threads.items[t];
		const struct tk_samples *samples = &thread->samples;
		for (size_t row = 0; samples->state && !all[t].waits.count && row < samples->count;
		     row++) {
			if (samples->state[row] < TK_BLOCKED || samples->stack[row].i == TK_NONE)
				continue;
			uint64_t place = wait_at(waits, samples->stack[row])->place;
			uint32_t owner = tk_map_get(&owners, tk_hash_add(place, thread->process));
			if (owner == TK_NONE || owner == t)
				continue;
			*tk_map_slot(&all[t].places, place) = 0;
			all[t].in_pool = all[owner].in_pool = true;
		}
	}
}

static void find_turns(const struct tk_turn_finder *finder)
{
	struct tk_loops *loops = finder->loops;
	if (!tk_find_scheduler_turns(finder) && loops->polled)
		tk_find_polled_turns(finder);
	// Long jobs are normal for a worker that takes them from a queue, so they are no jank.
	if (loops->in_pool ||
	    (loops->condition_waits && 2 * (int64_t)loops->janks.count > loops->condition_waits))
		loops->janks.count = 0;
	else
		tk_find_unfinished_turn(finder);
}

void tk_profile_find_idle(struct tk_profile *profile, bool newly_named)
{
	int64_t jank_ns = find_jank_ns(profile);
	if (!newly_named && !jank_ns)
		return;
	struct waits waits = {profile};
	TK_AUTO(free) struct tk_loops *all = TK_NEW(struct tk_loops, profile->threads.count);
	for (uint32_t i = 0; i < profile->threads.count; i++)
		find_loops(profile, i, &all[i]);
	find_pools(&waits, all);
	for (uint32_t i = 0; i < profile->threads.count; i++) {
		struct tk_thread *thread = &profile->threads.items[i];
		TK_AUTO(loops) struct tk_loops loops = all[i];
		TK_AUTO(free) uint8_t *roles = find_roles(&waits, &loops, thread);
		if (jank_ns)
			find_turns(
				&(struct tk_turn_finder){profile, thread, &loops, roles, jank_ns});
		size_t found = loops.janks.count;
		if (!found)
			recall_janks(thread, &loops);
		settle_states(&loops, roles, &thread->samples);
		// A wait that began in a jank has been moved to its end.
		tk_samples_sort(&thread->samples);
		for (size_t k = 0; k < found; k++)
			add_jank(profile, thread, loops.janks.items[k]);
	}
	free(waits.numbers);
	free(waits.known.items);
}
