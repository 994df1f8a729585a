// Gives a timed wait to the thread's off-CPU time, with its stack, and to the search for its waker.
#include "record/sources/agent/timed_waits.h"

#include <string.h>

#include "record/model/tasks.h"
#include "record/sources/agent/frames.h"
#include "record/sources/offcpu/polled.h"
#include "record/sources/waits/futexes.h"
#include "record/sources/waits/state.h"
#include "record/sources/waits/targets.h"
#include "record/system/recording_clock.h"
#include "wire/calls.h"

// More than a thread can drop between two rounds.
#define MOST_LOST (UINT64_C(1) << 32)

// The stack that polling saw in the wait that began then, if it did.
static tk_stack_id polled_stack(const struct tk_offcpu_time *offcpu, int64_t start_ns)
{
	for (size_t i = offcpu->readings.count;
	     i-- && offcpu->readings.items[i].time_ns >= start_ns;)
		if (offcpu->readings.items[i].seen.timed_since_ns == start_ns)
			return offcpu->readings.items[i].wait;
	return TK_NO_STACK;
}

// A reading does not know that a wait is timed if it comes before the agent's thread is known.
static void claim_readings(struct tk_offcpu_time *offcpu, int64_t start_ns, int64_t end_ns)
{
	for (size_t i = offcpu->readings.count;
	     i-- && offcpu->readings.items[i].time_ns > start_ns + TK_MS;) {
		struct tk_reading *reading = &offcpu->readings.items[i];
		if (reading->time_ns < end_ns && reading->wait.i != TK_NONE &&
		    !reading->seen.timed_since_ns) {
			reading->seen.timed_since_ns = start_ns;
			reading->polls = true;
		}
	}
}

static void learn_inner_frames(struct tk_wait_sources *sources, const struct tk_stack_table *stacks,
			       tk_stack_id hooked, tk_stack_id polled)
{
	struct tk_inner_frames inner = {0};
	for (; polled.i != stacks->parent[hooked.i].i; polled = stacks->parent[polled.i]) {
		if (polled.i == TK_NONE || inner.count == TK_COUNT(inner.frames))
			return;
		inner.frames[inner.count++] = stacks->frame[polled.i];
	}
	uint32_t *at = tk_map_slot(&sources->inner_at, stacks->frame[hooked.i].i);
	if (*at == TK_NONE && inner.count) {
		*at = (uint32_t)sources->inner.count;
		TK_PUSH(sources->inner, inner);
	}
}

// A hook's stack ends at the function that it stands in for, and a polled one goes on into libc.
// Once both have been seen, the waits that were not polled get those frames too.
static tk_stack_id whole_stack(struct tk_recording *recording, const struct tk_offcpu_time *offcpu,
			       tk_stack_id stack, int64_t start_ns)
{
	struct tk_wait_sources *sources = recording->waits;
	struct tk_stack_table *stacks = &recording->profile->stacks;
	tk_stack_id polled = polled_stack(offcpu, start_ns);
	if (stack.i == TK_NONE)
		return polled;
	bool is_hidden =
		polled.i != TK_NONE &&
		recording->profile->frames.rows.items[stacks->frame[polled.i].i].library.i ==
			TK_NONE;
	if (polled.i != TK_NONE && !is_hidden) {
		learn_inner_frames(sources, stacks, stack, polled);
		return polled;
	}
	uint32_t at = tk_map_get(&sources->inner_at, stacks->frame[stack.i].i);
	if (at == TK_NONE)
		return stack;
	stack = stacks->parent[stack.i];
	for (uint32_t i = sources->inner.items[at].count; i--;)
		stack = tk_stacks_intern(stacks, stack, sources->inner.items[at].frames[i]);
	return stack;
}

static void add_calls(struct tk_recording *recording, struct tk_recorded_thread *thread,
		      const struct tk_wait_record *record, const struct tk_ended_wait *wait)
{
	struct tk_polled_thread *polled = thread->polled;
	tk_stack_id sent = tk_call_stack(recording, thread, &record->record, record->frame_keys,
					 record->depth, wait->until_ns);
	tk_stack_id stack = whole_stack(recording, &polled->offcpu, sent, wait->from_ns);
	if (sent.i != TK_NONE)
		polled->last_wait_stack = stack;
	else if (stack.i == TK_NONE && record->record.flags & TK_WAIT_AS_LAST)
		stack = polled->last_wait_stack;
	if (stack.i == TK_NONE)
		return;
	uint64_t span_ns = (uint64_t)(wait->row.end_ns - wait->row.start_ns);
	bool is_series = wait->from_ns != wait->row.start_ns;
	tk_offcpu_time_add_calls(
		&polled->offcpu,
		(struct tk_timed_calls){
			wait->row.start_ns,
			wait->row.end_ns,
			(int64_t)(is_series ? TK_MIN(record->inside_ns, span_ns) : span_ns) /
				TK_US * TK_US,
			is_series ? TK_MAX(wait->row.count, 2U) : 1,
			stack,
			record->record.flags & TK_CALL_IDLE,
			is_series || record->record.flags & (TK_WAIT_EXPIRED | TK_WAIT_INTERRUPTED)
				? (struct tk_wait_target){0}
				: wait->target,
		});
}

static bool read_wait(struct tk_recording *recording, struct tk_recorded_thread *thread,
		      const struct tk_wait_record *record)
{
	size_t room = record->record.size - sizeof *record;
	if (record->depth > room / sizeof *record->frame_keys)
		return false;
	const char *bytes = (const char *)(record->frame_keys + record->depth);
	TK_AUTO(free)
	char *text = tk_strndup(bytes,
				strnlen(bytes, room - record->depth * sizeof *record->frame_keys));
	struct tk_polled_thread *polled = thread->polled;
	uint16_t flags = record->record.flags;
	struct tk_ended_wait wait = {
		.row.start_ns = TK_MAX(tk_recording_time(recording, record->start_ns),
				       polled->waits.timed_until_ns),
		.row.count = TK_MAX(record->count, 1U),
		.row.outcome = flags & TK_WAIT_EXPIRED ? TK_WAIT_TIMED_OUT : TK_WAIT_ENDED,
		.thread = thread->row,
		.target = tk_wait_target_of(recording, thread, &record->on, text, false),
	};
	wait.from_ns =
		TK_MAX(tk_recording_time(recording, record->last_start_ns), wait.row.start_ns);
	wait.until_ns = TK_MAX(tk_recording_time(recording, record->end_ns), wait.from_ns);
	polled->waits.timed_until_ns = wait.row.end_ns = wait.until_ns;
	if (wait.from_ns != wait.row.start_ns)
		wait.row.length_ns = (int64_t)TK_MIN(record->length_ns, (uint64_t)TK_LONG_WAIT_NS);
	if (!(flags & TK_WAIT_IN_POLL))
		add_calls(recording, thread, record, &wait);
	claim_readings(&polled->offcpu, wait.from_ns, wait.until_ns);
	if (wait.target.rule == TK_NO_TARGET)
		return false;

	if (flags & TK_WAIT_INTERRUPTED) {
		wait.target.rule = TK_BY_SIGNAL;
		wait.target.key =
			tk_signal_key(thread->process, (uint64_t)thread->process->own_pid);
		wait.target.more_words = 0;
	}
	wait.is_hung_up = flags & TK_WAIT_HUNG_UP;
	wait.trusts_awaited = record->on.type == TK_WAITED_PIPE && !(flags & TK_WAIT_INTERRUPTED);
	const struct tk_recorded_thread *holder =
		record->on.type == TK_WAITED_CONDVAR && record->on.holder
			? tk_thread_find_own(thread->process, record->on.holder)
			: NULL;
	if (holder && holder != thread) {
		wait.row.outcome = TK_WAIT_ENDED;
		tk_wait_target_set_holder(&wait.target, holder->row);
	}
	if (wait.row.end_ns > wait.row.start_ns)
		tk_wait_pairs_add_wait(&recording->waits->pairs, wait);
	return true;
}

static bool read_wake(struct tk_recording *recording, struct tk_recorded_thread *thread,
		      const struct tk_wake_record *record)
{
	struct tk_seen_wake wake = {
		.time_ns = tk_recording_time(recording, record->time_ns),
		.thread = thread->row,
		.count = record->count,
		.corrects = record->record.flags & TK_WAKE_CORRECTS,
	};
	switch (record->type) {
	case TK_WAKE_FUTEX:
	case TK_WAKE_SHARED_FUTEX:
		wake.key = tk_futex_key(recording, thread, record->id,
					record->type == TK_WAKE_SHARED_FUTEX);
		break;
	case TK_WAKE_DATA:
	case TK_WAKE_ROOM:
	case TK_WAKE_CLOSE:
		wake.key = tk_wake_key(TK_KEY_STREAM, record->id, 0) +
			   (record->type == TK_WAKE_DATA   ? TK_STREAM_DATA
			    : record->type == TK_WAKE_ROOM ? TK_STREAM_ROOM
							   : TK_STREAM_CLOSE);
		break;
	case TK_WAKE_EVENTFD:
		wake.key = tk_wake_key(TK_KEY_EVENTFD, (uint64_t)thread->process->pid, record->id);
		break;
	case TK_WAKE_SIGNAL:
		wake.key = tk_signal_key(thread->process, record->id);
		break;
	default:
		return false;
	}
	wake.stack = tk_call_stack(
		recording, thread, &record->record, record->frame_keys,
		(record->record.size - sizeof *record) / sizeof *record->frame_keys, wake.time_ns);
	tk_wait_pairs_add_wake(&recording->waits->pairs, recording->profile, wake);
	return true;
}

bool tk_timed_waits_read(struct tk_recording *recording, struct tk_recorded_thread *thread,
			 const struct tk_record *record)
{
	if (record->kind == TK_CALL_WAIT)
		return record->size >= sizeof(struct tk_wait_record) &&
		       read_wait(recording, thread, (const struct tk_wait_record *)record);
	return record->size >= sizeof(struct tk_wake_record) &&
	       read_wake(recording, thread, (const struct tk_wake_record *)record);
}

void tk_timed_waits_count_lost(struct tk_recording *recording, struct tk_slot_reader *slot)
{
	uint64_t total = slot->slot->wait.lost;
	if (total - slot->lost_waits < MOST_LOST)
		recording->profile->quality.lost_waits += total - slot->lost_waits;
	slot->lost_waits = total;
}
