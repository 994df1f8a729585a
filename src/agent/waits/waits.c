// Decides which waits get a record.
//
// A long wait always does, and a short one does while records are few. Otherwise short waits are
// added up until their sum passes a limit, and the one that passes it stands for them all. So a
// wait is picked in proportion to its length, as running code is by a sample.
#include "agent/waits/waits.h"

#include <string.h>

#include "agent/signals/work_stack.h"
#include "agent/waits/descriptors.h"
#include "wire/calls.h"

enum {
	// The time between a busy thread's records, and how many may come at once after a lull.
	RECORD_PERIOD_NS = 2 * 1000 * 1000,
	RECORDS_IN_BURST = 64,
	// Something else may have been waited for in a longer gap, so it ends a series.
	LONGEST_GAP_NS = 1000 * 1000,
	// A wait that is this many times as long as a walk is always worth one.
	WALKS_IN_LONG_WAIT = 64,
	MOST_PATH_BYTES = 4096,
};

const struct tk_wait_observer *_Atomic tk_wait_observer;

TK_INLINE uint64_t object_of(const struct tk_waited *on)
{
	return on->named_as ? on->identity + on->named_as : on->id * 32 + on->type;
}

TK_INLINE uint64_t place_of(const struct tk_timed_wait *wait)
{
	return tk_hash_add(object_of(&wait->on), wait->origin.registers.sp);
}

// The next series is to last RECORD_PERIOD_NS on average. Its limit varies, so that it cannot keep
// in step with a loop that waits for several things in turn.
TK_INLINE void set_next_limit(struct tk_thread_waits *waits)
{
	const struct tk_wait_series *series = &waits->series;
	uint64_t span_ns = series->last.end_ns - series->start_ns;
	uint64_t mean_ns = TK_MIN(series->inside_ns, (uint64_t)TK_LONG_WAIT_NS) * RECORD_PERIOD_NS /
			   TK_MAX(span_ns, UINT64_C(1));
	waits->series_limit_ns = tk_hash_u64(series->last.end_ns) % (2 * mean_ns + 1);
}

// Empties the series. Returns its record, with `more_bytes` after it, or NULL.
TK_INTERCEPT static struct tk_wait_record *reserve_series(struct tk_agent_thread *thread,
							  size_t more_bytes)
{
	struct tk_wait_series *series = &thread->waits.series;
	const struct tk_timed_wait *last = &series->last;
	uint32_t count = series->count;
	if (count > 1)
		set_next_limit(&thread->waits);
	series->count = 0;
	struct tk_wait_record *record =
		tk_log_reserve(thread, TK_CALL_WAIT, sizeof *record + more_bytes);
	if (!record)
		return NULL;
	record->record.flags = last->flags | (thread->calls.idle ? TK_CALL_IDLE : 0) |
			       (place_of(last) == thread->waits.last_place ? TK_WAIT_AS_LAST : 0);
	record->start_ns = series->start_ns;
	record->last_start_ns = last->start_ns;
	record->end_ns = last->end_ns;
	record->inside_ns = series->inside_ns;
	// All the time goes to the last wait's object, so that one's length sets the count.
	uint64_t length_ns = last->end_ns - last->start_ns;
	record->length_ns = series->is_mixed ? length_ns : series->first_length_ns;
	record->count = series->is_mixed
				? (uint32_t)((series->inside_ns + length_ns / 2) / length_ns)
				: count;
	record->depth = 0;
	record->on = last->on;
	return record;
}

// `cached` is from tk_stack_cache_find(), or 0.
TK_INTERCEPT static void write_series(struct tk_agent_thread *thread, uint16_t cached)
{
	bool is_named = thread->waits.series.last.on.named_as;
	struct tk_wait_record *record =
		reserve_series(thread, is_named ? sizeof(struct tk_wait_name) : 0);
	if (!record)
		return;
	record->record.flags |= cached;
	if (cached)
		thread->waits.last_place = place_of(&thread->waits.series.last);
	if (is_named)
		*(struct tk_wait_name *)(record + 1) = thread->slot->wait.name;
	tk_log_publish(thread, &record->record);
}

TK_INLINE bool wants_stack(const struct tk_timed_wait *wait)
{
	const struct tk_agent_thread *thread = wait->thread;
	return !(wait->flags & TK_WAIT_IN_POLL) &&
	       (wait->end_ns - wait->start_ns >= WALKS_IN_LONG_WAIT * thread->waits.last_walk_ns ||
		tk_log_can_walk(thread, wait->end_ns, false));
}

static void write_with_details(const struct tk_timed_wait *wait)
{
	struct tk_agent_thread *thread = wait->thread;
	struct tk_logged_stack stack = wants_stack(wait) ? tk_log_walk(thread, &wait->origin)
							 : (struct tk_logged_stack){0};
	char text[MOST_PATH_BYTES];
	size_t length = 0;
	if (wait->on.named_as)
		memcpy(text, &thread->slot->wait.name, length = sizeof(struct tk_wait_name));
	else if (wait->on.type == TK_WAITED_FILE)
		length = tk_descriptor_path(wait->fd, text, sizeof text) + 1;

	struct tk_wait_record *record = reserve_series(thread, stack.depth * 8UL + length);
	if (!record)
		return;
	record->depth = stack.depth;
	tk_log_copy_stack(thread, &stack, &record->record, record->frame_keys);
	memcpy(record->frame_keys + stack.depth, text, length);
	tk_log_publish(thread, &record->record);
	if (stack.depth)
		thread->waits.last_place = place_of(wait);
}

static void write_on_work_stack(void *argument)
{
	const struct tk_timed_wait *wait = argument;
	const struct tk_wait_series *series = &wait->thread->waits.series;
	if (!tk_calls_begin_writing(wait->thread))
		return;
	// One of the program's signal handlers may have waited meanwhile.
	if (series->count && series->last.end_ns == wait->end_ns)
		write_with_details(wait);
	tk_calls_end_writing(wait->thread);
}

// Calls of poll have exact samples of their own, so a series must not mix them with other places.
TK_INLINE bool continues(const struct tk_wait_series *series, const struct tk_timed_wait *wait)
{
	const struct tk_timed_wait *last = &series->last;
	return wait->end_ns - wait->start_ns < TK_LONG_WAIT_NS &&
	       wait->start_ns - last->end_ns < LONGEST_GAP_NS &&
	       (!((wait->flags | last->flags) & TK_WAIT_IN_POLL) ||
		wait->origin.registers.sp == last->origin.registers.sp);
}

// Returns whether the series is now to be logged.
TK_INLINE bool add_to_series(struct tk_thread_waits *waits, const struct tk_timed_wait *wait)
{
	struct tk_wait_series *series = &waits->series;
	uint64_t length_ns = wait->end_ns - wait->start_ns;
	if (series->count++) {
		series->is_mixed |= object_of(&wait->on) != object_of(&series->last.on);
		series->inside_ns += length_ns;
	} else {
		series->is_mixed = false;
		series->start_ns = wait->start_ns;
		series->inside_ns = series->first_length_ns = length_ns;
	}
	series->last = *wait;
	if (series->count > 1)
		return series->inside_ns >= waits->series_limit_ns;
	return length_ns >= TK_LONG_WAIT_NS ||
	       tk_rate_allows(waits->wait_records, wait->end_ns,
			      (uint64_t)RECORDS_IN_BURST * RECORD_PERIOD_NS);
}

TK_INTERCEPT void tk_wait_log(const struct tk_timed_wait *wait)
{
	struct tk_agent_thread *thread = wait->thread;
	struct tk_thread_waits *waits = &thread->waits;
	if (!tk_calls_begin_writing(thread))
		return;
	waits->last_end_ns = wait->end_ns;
	if (waits->series.count && !continues(&waits->series, wait))
		write_series(thread, 0);
	bool is_due = add_to_series(waits, wait), has_path = wait->on.type == TK_WAITED_FILE;
	uint16_t cached = is_due && !has_path && !(wait->flags & TK_WAIT_IN_POLL)
				  ? tk_stack_cache_find(thread, &wait->origin)
				  : 0;
	bool has_details = is_due && !cached && (has_path || wants_stack(wait));
	if (is_due && tk_rate_allows(waits->wait_records, wait->end_ns,
				     (RECORDS_IN_BURST + UINT64_C(2)) * RECORD_PERIOD_NS))
		tk_rate_charge(&waits->wait_records, wait->end_ns, RECORD_PERIOD_NS);
	if (is_due && !has_details)
		write_series(thread, cached);
	tk_calls_end_writing(thread);
	// Signals that come meanwhile are delivered as this returns, and a handler may not return.
	if (has_details)
		tk_on_work_stack(write_on_work_stack, (void *)wait);
}

TK_INTERCEPT uint64_t tk_wait_stop(struct tk_timed_wait *wait)
{
	struct tk_agent_thread *thread = wait->thread;
	if (!tk_intercepting || !tk_recording())
		return 0;
	atomic_store_explicit(&thread->slot->wait.start_ns, 0, memory_order_relaxed);
	if (!wait->end_ns)
		wait->end_ns = tk_now_ns();
	// A signal handler, or libc, may have logged another wait in the middle of this one.
	wait->start_ns = TK_MAX(wait->start_ns, thread->waits.last_end_ns);
	return wait->end_ns - TK_MIN(wait->start_ns, wait->end_ns);
}

void tk_waits_name(enum tk_waited_type type, uint64_t identity, const char *name)
{
	struct tk_agent_thread *thread = tk_waits_thread();
	if (!thread || !tk_calls_begin_writing(thread))
		return;
	struct tk_wait_name *kept = &thread->slot->wait.name;
	size_t length = strnlen(name, sizeof kept->text - 1);
	if (kept->text[length] || memcmp(kept->text, name, length) != 0) {
		if (thread->waits.series.count)
			write_series(thread, 0);
		*(char *)mempcpy(kept->text, name, length) = 0;
	}
	thread->waits.named_as = (uint8_t)type;
	thread->waits.identity = identity;
	tk_calls_end_writing(thread);
}

void tk_waits_end_name(void)
{
	if (tk_this_thread)
		tk_this_thread->waits.named_as = 0;
}
