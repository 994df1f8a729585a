// Tells a wait for work from the other reasons to wait on a condition variable again and again.
//
// An event loop waits in the function that calls its handlers, or in a helper or two below it. So
// does a thread that hands out work and waits for the results, and one that waits for room in a
// queue. Those stay blocked. They are recognised by their helpers' names, or because they work, or
// signal another thread, before anything has signalled them.
#include "profile/condition_loops.h"

#include "profile/call_paths.h"
#include "profile/known_waits.h"

enum {
	MOST_HELPERS = 2,
	// If its wakers are not known, a loop must be within this many frames of the stack's root.
	MOST_FRAMES_UNCHECKED = 4,
	MOST_TRIED = 4,
	// This many of a loop's first waits are checked for which thread signalled first.
	FIRST_WAITS = 3,
};

// The fraction of the time between its waits that a loop may spend outside its own function.
static const double MOST_OUTSIDE = 0.1;
// A thread that spends this long in the handlers before its first wait makes its own work, and does
// not wait for it.
static const double EARLY_WORK_NS = 10e6;

// How a sample's stack compares with that of the candidate wait.
struct relation {
	size_t depth; // How many frames they share, from the root.
	tk_func_id callee;
	bool is_wait; // It is that wait, or one like it in the same function.
};

struct trial {
	const struct tk_profile *profile;
	uint32_t thread;
	const struct tk_samples *samples;
	tk_call_path path;
	size_t own_depth; // Of the path without the library's frames.
	struct tk_map known;
	TK_ARRAY(struct relation) relations;
	size_t first_row; // Of the samples in such a wait.
	size_t last_row;
};

static void tk_auto_trial(struct trial *trial)
{
	free(trial->path.items);
	tk_map_release(&trial->known);
	free(trial->relations.items);
}

static size_t depth_above_library(const struct tk_profile *profile, const tk_call_path *path)
{
	size_t depth = path->count;
	while (depth && tk_is_in_wait_library(profile, tk_call_at_depth(path, depth - 1)))
		depth--;
	return depth;
}

// NULL for a sample that does not say where the thread is.
static const struct relation *relation_of(struct trial *trial, size_t row)
{
	struct tk_sample sample = tk_sample_at(trial->samples, row);
	if (sample.state == TK_READY || tk_lacks_stack(trial->profile, sample.stack))
		return NULL;
	uint32_t *index = tk_map_slot(&trial->known, sample.stack.i);
	if (*index < trial->relations.count)
		return &trial->relations.items[*index];
	struct relation relation = {0};
	relation.depth =
		tk_shared_depth(trial->profile, &trial->path, sample.stack, &relation.callee);
	if (relation.depth >= trial->own_depth &&
	    tk_is_condition_wait(trial->profile, sample.stack)) {
		TK_AUTO(call_path) tk_call_path path = {0};
		tk_call_path_of(trial->profile, sample.stack, &path);
		relation.is_wait = depth_above_library(trial->profile, &path) == trial->own_depth;
	}
	*index = (uint32_t)trial->relations.count;
	TK_PUSH(trial->relations, relation);
	return &trial->relations.items[*index];
}

static bool is_wait(struct trial *trial, size_t row)
{
	const struct relation *relation =
		tk_sample_state(trial->samples, row) >= TK_BLOCKED ? relation_of(trial, row) : NULL;
	return relation && relation->is_wait;
}

static double time_ns(const struct trial *trial, size_t row)
{
	return tk_sample_value(trial->samples, row, 0) *
	       trial->profile->values.items[0].ns_per_unit;
}

static bool is_inlined(const struct trial *trial, size_t depth)
{
	return tk_stack_frame(trial->profile, tk_call_at_depth(&trial->path, depth))->inline_depth;
}

// The depth of the function under which the thread does nearly all its work between waits. 0 if
// more than MOST_HELPERS calls lie between that function and the wait.
static size_t find_loop_depth(struct trial *trial)
{
	TK_AUTO(free) double *at_depth_ns = TK_NEW(double, trial->own_depth + 1);
	double all_ns = 0;
	for (size_t row = trial->first_row; row < trial->last_row; row++) {
		const struct relation *relation = relation_of(trial, row);
		if (!relation || relation->is_wait)
			continue;
		at_depth_ns[TK_MIN(relation->depth, trial->own_depth)] += time_ns(trial, row);
		all_ns += time_ns(trial, row);
	}
	size_t depth = 0, helpers = 0;
	for (double above_ns = 0; depth < trial->own_depth; depth++)
		if ((above_ns += at_depth_ns[depth]) > MOST_OUTSIDE * all_ns)
			break;
	for (size_t below = depth; below < trial->own_depth; below++)
		helpers += !is_inlined(trial, below);
	return helpers <= MOST_HELPERS ? depth : 0;
}

static bool waits_for_room_or_result(const struct trial *trial, size_t loop_depth)
{
	// If no sample fell between the waits, the helper itself is mistaken for the loop.
	for (size_t depth = TK_MIN(loop_depth, trial->own_depth - 1); depth < trial->path.count;
	     depth++)
		if (tk_is_named_for_other_wait(trial->profile,
					       tk_call_at_depth(&trial->path, depth)))
			return true;
	return false;
}

static bool works_before_waiting(struct trial *trial, size_t loop_depth)
{
	TK_AUTO(map) struct tk_map handlers = {0};
	for (size_t row = trial->first_row; row < trial->last_row; row++) {
		const struct relation *relation = relation_of(trial, row);
		if (relation && !relation->is_wait && relation->depth >= loop_depth)
			*tk_map_slot(&handlers, relation->callee.i) = 0;
	}
	double early_ns = 0;
	for (size_t row = 0; row < trial->first_row; row++) {
		const struct relation *relation = relation_of(trial, row);
		if (relation && relation->depth >= loop_depth &&
		    tk_map_get(&handlers, relation->callee.i) != TK_NONE)
			early_ns += time_ns(trial, row);
	}
	return early_ns >= EARLY_WORK_NS;
}

// The earliest of the first few waits that a known thread or a timeout ended, or NULL. The rows are
// not in order yet.
static const struct tk_wait *first_explained_wait(struct trial *trial)
{
	const struct tk_thread *thread = &trial->profile->threads.items[trial->thread];
	size_t tried = 0;
	for (size_t row = trial->first_row; row <= trial->last_row && tried < FIRST_WAITS; row++) {
		if (!is_wait(trial, row))
			continue;
		tried++;
		struct tk_sample sample = tk_sample_at(trial->samples, row);
		int64_t middle_ns = sample.start_ns + sample.duration_ns / 2;
		for (size_t i = 0; i < thread->waits.count; i++) {
			const struct tk_wait *wait = &thread->waits.items[i];
			if (wait->start_ns <= middle_ns && middle_ns < wait->end_ns &&
			    (wait->waker != TK_NONE || wait->outcome == TK_WAIT_TIMED_OUT))
				return wait;
		}
	}
	return NULL;
}

// Whether the thread had signalled its waker before it was first signalled itself.
static bool woke_its_waker(const struct trial *trial, const struct tk_wait *first)
{
	const struct tk_profile *profile = trial->profile;
	const struct tk_thread *waker = &profile->threads.items[first->waker];
	for (size_t i = 0; i < waker->waits.count; i++) {
		const struct tk_wait *wait = &waker->waits.items[i];
		if (wait->start_ns >= first->end_ns)
			break;
		if (wait->waker == trial->thread && wait->end_ns != TK_NO_TIME &&
		    wait->end_ns <= first->end_ns &&
		    profile->wait_objects.items[wait->object].kind == TK_WAIT_CONDVAR)
			return true;
	}
	return false;
}

static bool is_near_root(const struct trial *trial)
{
	size_t frames = 0;
	for (size_t depth = 0; depth < trial->own_depth; depth++)
		frames += !is_inlined(trial, depth) &&
			  !tk_is_in_wait_library(trial->profile,
						 tk_call_at_depth(&trial->path, depth));
	// The main thread has one frame more: _start.
	return frames <=
	       MOST_FRAMES_UNCHECKED + (size_t)trial->profile->threads.items[trial->thread].main;
}

static bool is_loop(struct trial *trial)
{
	trial->first_row = SIZE_MAX;
	for (size_t row = 0; row < trial->samples->count; row++) {
		if (is_wait(trial, row)) {
			trial->first_row = TK_MIN(trial->first_row, row);
			trial->last_row = row;
		}
	}
	size_t depth = trial->first_row == SIZE_MAX ? 0 : find_loop_depth(trial);
	if (!depth || waits_for_room_or_result(trial, depth) || works_before_waiting(trial, depth))
		return false;
	const struct tk_wait *first = first_explained_wait(trial);
	return first ? first->waker == TK_NONE || !woke_its_waker(trial, first)
		     : is_near_root(trial);
}

static bool try_wait(struct tk_loops *loops, const struct tk_profile *profile, uint32_t thread,
		     tk_stack_id stack)
{
	TK_AUTO(trial)
	struct trial trial = {profile, thread, &profile->threads.items[thread].samples};
	tk_call_path_of(profile, stack, &trial.path);
	trial.own_depth = depth_above_library(profile, &trial.path);
	if (!trial.own_depth || !is_loop(&trial))
		return false;
	for (size_t i = 0; i < trial.known.entries.count; i++) {
		struct tk_map_entry entry = trial.known.entries.items[i];
		if (trial.relations.items[entry.value].is_wait)
			*tk_map_slot(&loops->places,
				     tk_wait_place(profile, (tk_stack_id){(uint32_t)entry.key})) =
				0;
	}
	return true;
}

// The recorder restarts its count of calls in each segment of the recording.
static int64_t count_waits(const struct tk_loop_calls *runs, size_t count, tk_stack_id stack)
{
	int64_t waits = 0, counted = 0;
	for (const struct tk_loop_calls *run = runs; run < runs + count; run++) {
		if (run->stack.i != stack.i)
			continue;
		int64_t so_far = TK_MIN(TK_MAX(run->calls, INT64_C(1)), (int64_t)UINT32_MAX);
		waits += so_far > counted ? so_far - counted : so_far;
		counted = so_far;
	}
	return waits;
}

void tk_find_condition_loop(struct tk_loops *loops, const struct tk_profile *profile,
			    uint32_t thread, const struct tk_loop_calls *runs, size_t count)
{
	TK_AUTO(map) struct tk_map tried = {0};
	// A handler may wait again and again too, so the shallowest waits are tried first.
	while (tried.entries.count < MOST_TRIED) {
		const struct tk_loop_calls *best = NULL;
		for (const struct tk_loop_calls *run = runs; run < runs + count; run++)
			if ((!best || run->sp > best->sp) &&
			    tk_map_get(&tried, run->stack.i) == TK_NONE &&
			    tk_is_condition_wait(profile, run->stack))
				best = run;
		if (!best || tk_is_pool_wait(profile, best->stack))
			break;
		if (try_wait(loops, profile, thread, best->stack)) {
			loops->polled = true;
			loops->condition_waits = count_waits(runs, count, best->stack);
			break;
		}
		*tk_map_slot(&tried, best->stack.i) = 0;
	}
}
