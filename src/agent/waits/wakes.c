// Decides which wakes get a stack.
//
// One whose stack is cached always does. For the rest, each object has a limit of its own. A long
// wait means that its object has not been woken for a while, so the wake that ends it has a stack,
// however busy the thread is with other objects.
#include "agent/waits/wakes.h"

#include "agent/signals/work_stack.h"

enum {
	// The time between the stacks for a busy object, and how many may come at once after a
	// lull.
	STACK_PERIOD_NS = 2 * 1000 * 1000,
	STACKS_IN_BURST = 16,
};

TK_INLINE struct tk_wake_record *reserve(const struct tk_wake *wake, uint16_t flags, uint32_t depth)
{
	struct tk_wake_record *record = tk_log_reserve(
		wake->thread, TK_CALL_WAKE, sizeof *record + depth * sizeof *record->frame_keys);
	if (!record)
		return NULL;
	record->record.flags = flags;
	record->time_ns = wake->time_ns;
	record->id = wake->id;
	record->type = wake->type;
	record->count = wake->count;
	return record;
}

TK_INTERCEPT void tk_wake_log_without_walk(const struct tk_wake *wake, uint16_t flags)
{
	if (!tk_calls_begin_writing(wake->thread))
		return;
	flags |= flags & TK_WAKE_CORRECTS ? 0 : tk_stack_cache_find(wake->thread, &wake->origin);
	struct tk_wake_record *record = reserve(wake, flags, 0);
	if (record)
		tk_log_publish(wake->thread, &record->record);
	tk_calls_end_writing(wake->thread);
}

static void write_with_stack(void *argument)
{
	const struct tk_wake *wake = argument;
	if (!tk_calls_begin_writing(wake->thread))
		return;
	struct tk_logged_stack stack = tk_log_walk(wake->thread, &wake->origin);
	struct tk_wake_record *record = reserve(wake, 0, stack.depth);
	if (record) {
		tk_log_copy_stack(wake->thread, &stack, &record->record, record->frame_keys);
		tk_log_publish(wake->thread, &record->record);
	}
	tk_calls_end_writing(wake->thread);
}

TK_INTERCEPT bool tk_wake_log_with_stack(const struct tk_wake *wake)
{
	struct tk_thread_waits *waits = &wake->thread->waits;
	struct tk_rate_limit *limit =
		&waits->wake_stacks[tk_hash_u64(wake->id) % TK_COUNT(waits->wake_stacks)];
	if (!tk_rate_allows(*limit, wake->time_ns, (uint64_t)STACKS_IN_BURST * STACK_PERIOD_NS))
		return false;
	bool follows_lull = tk_rate_allows(*limit, wake->time_ns, 0);
	tk_rate_charge(limit, wake->time_ns, STACK_PERIOD_NS);
	if (tk_stack_cache_find(wake->thread, &wake->origin)) {
		tk_wake_log_without_walk(wake, 0);
		return true;
	}
	return tk_log_can_walk(wake->thread, wake->time_ns, follows_lull) &&
	       tk_on_work_stack(write_with_stack, (void *)wake);
}
