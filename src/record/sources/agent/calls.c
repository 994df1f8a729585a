// Checks each record of a ring of calls, and turns it into an event.
#include "record/sources/agent/calls.h"

#include <string.h>

#include "record/model/events.h"
#include "record/model/tasks.h"
#include "record/sources/agent/frames.h"
#include "record/sources/waits/futexes.h"
#include "record/sources/waits/targets.h"
#include "record/system/recording_clock.h"

// More than a thread can drop between two rounds.
#define MOST_LOST (UINT64_C(1) << 32)

// What one slot's records are read with. The functions that take it give false if a record makes no
// sense.
struct reader {
	struct tk_recording *recording;
	struct tk_image *image;
	struct tk_slot_reader *slot;
};

void tk_calls_forget_stacks(struct tk_slot_reader *slot)
{
	slot->last_poll.stack = TK_NO_STACK;
	for (size_t i = 0; i < TK_CACHED_STACKS; i++)
		slot->cached_stacks[i] = TK_NO_STACK;
}

void tk_calls_remap_stacks(struct tk_slot_reader *slot, struct tk_copier *copier)
{
	if (!slot->thread)
		tk_calls_forget_stacks(slot);
	slot->last_poll.stack = tk_copy_stack(copier, slot->last_poll.stack);
	for (size_t i = 0; i < TK_CACHED_STACKS; i++)
		slot->cached_stacks[i] = tk_copy_stack(copier, slot->cached_stacks[i]);
}

// With no frames, it is the cached stack that the record refers to, if any.
static tk_stack_id read_stack(const struct reader *reader, const struct tk_record *record,
			      const uint64_t *frame_keys, size_t depth, int64_t time_ns)
{
	unsigned number = record->flags >> TK_CACHED_STACK_SHIFT;
	tk_stack_id *cached = number ? &reader->slot->cached_stacks[number - 1] : NULL;
	if (!depth)
		return cached ? *cached : TK_NO_STACK;
	tk_stack_id stack = tk_image_stack(reader->recording, reader->image, frame_keys, depth,
					   record->flags & TK_CALL_TRUNCATED, time_ns);
	if (cached)
		*cached = stack;
	return stack;
}

// How many frame keys fit after the fixed part of a record.
#define ROOM_IN(header, typed) (((header)->size - sizeof *(typed)) / sizeof(uint64_t))

static bool read_poll(const struct reader *reader, const struct tk_record *record)
{
	const struct tk_call_record *call = (const struct tk_call_record *)record;
	if (record->size < (record->kind == TK_CALL_ENTER ? sizeof *call : sizeof call->edge))
		return false;
	struct tk_slot_reader *slot = reader->slot;
	int64_t time_ns = tk_recording_time(reader->recording,
					    ((const struct tk_call_edge *)record)->time_ns);
	if (record->flags & TK_CALL_AFTER_LOSS)
		TK_REPORT(reader->recording, TK_EVENT_POLLS_LOST, slot->thread, .time_ns = time_ns);
	if (record->kind == TK_CALL_ENTER)
		slot->last_poll =
			(struct tk_poll_call_start){read_stack(reader, record, call->frame_keys,
							       ROOM_IN(record, call), time_ns),
						    (int64_t)call->sp, (int64_t)call->object};
	slot->last_poll.idle = record->flags & TK_CALL_IDLE;

	static const enum tk_event_kind kinds[] = {
		[TK_CALL_ENTER] = TK_EVENT_POLL_ENTER,  [TK_CALL_ENTER_AGAIN] = TK_EVENT_POLL_ENTER,
		[TK_CALL_LEAVE] = TK_EVENT_POLL_LEAVE,  [TK_CALL_IDLE_BEGIN] = TK_EVENT_IDLE_BEGIN,
		[TK_CALL_IDLE_END] = TK_EVENT_IDLE_END,
	};
	return record->kind >= TK_CALL_ENTER && record->kind < TK_COUNT(kinds) &&
	       TK_REPORT(reader->recording, kinds[record->kind], slot->thread, .time_ns = time_ns,
			 .poll = slot->last_poll);
}

static struct tk_wait_target target_of(const struct reader *reader,
				       const struct tk_wait_record *record)
{
	const struct tk_recorded_thread *thread = reader->slot->thread;
	const char *bytes = (const char *)(record->frame_keys + record->depth);
	const char *end = (const char *)record + record->record.size;
	TK_AUTO(free) char *text = tk_strndup(bytes, strnlen(bytes, (size_t)(end - bytes)));
	struct tk_wait_target target =
		tk_wait_target_of(reader->recording, thread, &record->on, text, false);
	if (target.rule != TK_NO_TARGET && record->record.flags & TK_WAIT_INTERRUPTED) {
		target.rule = TK_BY_SIGNAL;
		target.key = tk_signal_key(thread->process, (uint64_t)thread->process->own_pid);
		target.more_words = 0;
	}
	const struct tk_recorded_thread *holder =
		record->on.type == TK_WAITED_CONDVAR && record->on.holder
			? tk_thread_find_own(thread->process, record->on.holder)
			: NULL;
	if (holder && holder != thread)
		tk_wait_target_set_holder(&target, holder->row);
	return target;
}

static bool read_wait(const struct reader *reader, const struct tk_record *header)
{
	const struct tk_wait_record *record = (const struct tk_wait_record *)header;
	if (header->size < sizeof *record || record->depth > ROOM_IN(header, record))
		return false;
	struct tk_recording *recording = reader->recording;
	int64_t end_ns = tk_recording_time(recording, record->end_ns);
	uint16_t flags = header->flags;
	struct tk_logged_wait wait = {
		.start_ns = tk_recording_time(recording, record->start_ns),
		.last_start_ns = tk_recording_time(recording, record->last_start_ns),
		.stack = read_stack(reader, header, record->frame_keys, record->depth, end_ns),
		.target = target_of(reader, record),
		.inside_ns = record->inside_ns,
		.length_ns = record->length_ns,
		.count = record->count,
		.idle = flags & TK_CALL_IDLE,
		.in_poll = flags & TK_WAIT_IN_POLL,
		.as_last = flags & TK_WAIT_AS_LAST && !(flags >> TK_CACHED_STACK_SHIFT),
		.timed_out = flags & TK_WAIT_EXPIRED,
		.interrupted = flags & TK_WAIT_INTERRUPTED,
		.is_hung_up = flags & TK_WAIT_HUNG_UP,
		.trusts_awaited =
			record->on.type == TK_WAITED_PIPE && !(flags & TK_WAIT_INTERRUPTED),
	};
	return wait.target.rule != TK_NO_TARGET &&
	       TK_REPORT(recording, TK_EVENT_WAIT, reader->slot->thread, .time_ns = end_ns,
			 .wait = &wait);
}

static bool read_wake(const struct reader *reader, const struct tk_record *header)
{
	const struct tk_wake_record *record = (const struct tk_wake_record *)header;
	if (header->size < sizeof *record)
		return false;
	struct tk_recording *recording = reader->recording;
	struct tk_recorded_thread *thread = reader->slot->thread;
	struct tk_event event = {
		TK_EVENT_WAKE, tk_recording_time(recording, record->time_ns), .thread = thread,
		.wake = {.count = record->count, .corrects = header->flags & TK_WAKE_CORRECTS}};
	switch (record->type) {
	case TK_WAKE_FUTEX:
	case TK_WAKE_SHARED_FUTEX:
		event.wake.key = tk_futex_key(recording, thread, record->id,
					      record->type == TK_WAKE_SHARED_FUTEX);
		break;
	case TK_WAKE_DATA:
	case TK_WAKE_ROOM:
	case TK_WAKE_CLOSE:
		event.wake.key = tk_wake_key(TK_KEY_STREAM, record->id, 0) +
				 (record->type == TK_WAKE_DATA   ? TK_STREAM_DATA
				  : record->type == TK_WAKE_ROOM ? TK_STREAM_ROOM
								 : TK_STREAM_CLOSE);
		break;
	case TK_WAKE_EVENTFD:
		event.wake.key =
			tk_wake_key(TK_KEY_EVENTFD, (uint64_t)thread->process->pid, record->id);
		break;
	case TK_WAKE_SIGNAL:
		event.wake.key = tk_signal_key(thread->process, record->id);
		break;
	default:
		return false;
	}
	event.wake.stack = read_stack(reader, header, record->frame_keys, ROOM_IN(header, record),
				      event.time_ns);
	return tk_model_apply(recording, &event);
}

static bool read_record(const struct reader *reader, const struct tk_record *record)
{
	return record->kind == TK_CALL_WAIT   ? read_wait(reader, record)
	       : record->kind == TK_CALL_WAKE ? read_wake(reader, record)
					      : read_poll(reader, record);
}

void tk_calls_read(struct tk_recording *recording, struct tk_image *image,
		   struct tk_slot_reader *slot, uint64_t limit)
{
	struct tk_ring_reader *ring = &slot->calls;
	if (ring->position >= limit)
		return;
	const struct reader reader = {recording, image, slot};
	for (const struct tk_record *record;
	     (record = tk_ring_next(ring, limit, &image->event_copy));)
		if (slot->thread && !read_record(&reader, record))
			ring->damaged = true;
	uint64_t lost = slot->slot->wait.lost;
	if (lost != slot->lost_waits && lost - slot->lost_waits < MOST_LOST)
		TK_REPORT_LOSS(recording, .waits = lost - slot->lost_waits);
	slot->lost_waits = lost;

	if (!tk_ring_release(ring) && !ring->damaged)
		return;
	if (ring->damaged && slot->thread) {
		TK_REPORT(recording, TK_EVENT_POLLS_LOST, slot->thread,
			  .time_ns = recording->now_ns);
		tk_calls_forget_stacks(slot);
	}
	ring->damaged = false;
	tk_profile_warn(recording->profile,
			"tokay could not keep up with an event loop of process %d, so some of its "
			"janks may be missing",
			image->process->pid);
}
