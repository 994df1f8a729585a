// Looks for cycles among the waits that never ended. Each thread waits for at most one other.
#include "analysis/waits/deadlocks.h"

#include "analysis/own_code.h"

// The holders of different locks are read at different moments. So a cycle counts only if all its
// threads were waiting together for this long.
#define LEAST_DEADLOCK_NS INT64_C(20000000)

static const struct tk_wait *last_wait(const struct tk_profile *profile, uint32_t thread)
{
	const struct tk_thread *row = &profile->threads.items[thread];
	return row->waits.count ? &row->waits.items[row->waits.count - 1] : NULL;
}

// Only a lock, a thread or a child has one thread that alone can end the wait. Anyone may signal a
// condition variable, and a socket's peer may just have nothing to say.
static uint32_t awaited_thread(const struct tk_profile *profile, uint32_t thread)
{
	const struct tk_wait *wait = last_wait(profile, thread);
	if (!wait || wait->outcome != TK_WAIT_UNFINISHED)
		return TK_NONE;
	const struct tk_wait_object *object = &profile->wait_objects.items[wait->object];
	switch (object->kind) {
	case TK_WAIT_THREAD:
	case TK_WAIT_CHILD:
		return wait->waker == TK_NONE && object->address ? object->peer : wait->waker;
	case TK_WAIT_FUTEX:
	case TK_WAIT_MUTEX:
	case TK_WAIT_RWLOCK:
	case TK_WAIT_MONITOR:
	case TK_WAIT_JAVA_LOCK:
	case TK_WAIT_FILE:
	case TK_WAIT_PIPE:
		return wait->waker;
	default:
		return TK_NONE;
	}
}

static uint32_t waiting_function(const struct tk_profile *profile, uint32_t thread)
{
	const struct tk_samples *samples = &profile->threads.items[thread].samples;
	for (size_t row = samples->count; row--;) {
		struct tk_sample sample = tk_sample_at(samples, row);
		if (sample.start_ns + sample.duration_ns <= last_wait(profile, thread)->start_ns)
			break;
		uint32_t function = sample.state < TK_BLOCKED
					    ? TK_NONE
					    : tk_own_function_of(profile, sample.stack);
		if (function != TK_NONE)
			return function;
	}
	return TK_NONE;
}

static void add_cycle(tk_deadlocks *deadlocks, const struct tk_profile *profile, uint32_t first)
{
	struct tk_deadlock cycle = {0};
	int64_t end_ns = INT64_MAX;
	uint32_t thread = first;
	do {
		const struct tk_wait *wait = last_wait(profile, thread);
		TK_PUSH(cycle.steps, {thread, wait->object, waiting_function(profile, thread)});
		cycle.start_ns = TK_MAX(cycle.start_ns, wait->start_ns);
		end_ns = TK_MIN(end_ns, wait->end_ns);
		thread = awaited_thread(profile, thread);
	} while (thread != first);
	if (end_ns - cycle.start_ns >= LEAST_DEADLOCK_NS)
		TK_PUSH(*deadlocks, cycle);
	else
		free(cycle.steps.items);
}

tk_deadlocks tk_find_deadlocks(const struct tk_profile *profile)
{
	tk_deadlocks deadlocks = {0};
	// For each thread, one more than the thread from which it was first reached.
	TK_AUTO(free) uint32_t *reached = TK_NEW(uint32_t, profile->threads.count);
	for (uint32_t start = 0; start < profile->threads.count; start++) {
		uint32_t thread = start;
		for (; thread != TK_NONE && !reached[thread];
		     thread = awaited_thread(profile, thread))
			reached[thread] = start + 1;
		if (thread != TK_NONE && reached[thread] == start + 1)
			add_cycle(&deadlocks, profile, thread);
	}
	return deadlocks;
}

void tk_deadlocks_release(tk_deadlocks *deadlocks)
{
	for (size_t i = 0; i < deadlocks->count; i++)
		free(deadlocks->items[i].steps.items);
	TK_CLEAR(*deadlocks);
}
