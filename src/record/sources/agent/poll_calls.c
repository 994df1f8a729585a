// Records each call that the agent has timed: as a wait, and as the end of an event loop's turn.
#include "record/sources/agent/poll_calls.h"

#include "process/clock.h"
#include "record/sources/agent/frames.h"
#include "record/sources/agent/timed_waits.h"
#include "record/sources/offcpu/polled.h"
#include "record/system/recording_clock.h"
#include "wire/calls.h"

// Calls that follow each other more closely than this are kept as one, up to this length.
#define CLOSE_NS (500 * TK_US)
#define LONGEST_SERIES_NS (2 * TK_MS)

static struct tk_timed_calls *call_under_way(struct tk_offcpu_time *offcpu)
{
	struct tk_timed_calls *last =
		offcpu->calls.count ? &offcpu->calls.items[offcpu->calls.count - 1] : NULL;
	return last && last->end_ns == TK_STILL_IN_CALL ? last : NULL;
}

// Its end was lost, or a signal handler has jumped out of it. Readings must then explain the time.
static void abandon_call(struct tk_polled_thread *polled, int64_t time_ns)
{
	struct tk_timed_calls *call = call_under_way(&polled->offcpu);
	if (call) {
		tk_call_sites_leave(&polled->sites, call->stack, TK_NO_TIME);
		polled->offcpu.calls.count--;
	}
	polled->sites.sure_since_ns = time_ns;
}

static void enter(struct tk_polled_thread *polled, int64_t time_ns, bool idle)
{
	struct tk_loop_calls call = polled->last_call;
	if (call_under_way(&polled->offcpu) || call.stack.i == TK_NONE)
		abandon_call(polled, time_ns);
	if (call.stack.i == TK_NONE)
		return;
	TK_PUSH(polled->offcpu.calls, {time_ns, TK_STILL_IN_CALL, 0, 1, call.stack, idle});
	call.start_ns = time_ns;
	call.source = idle ? TK_LOOP_DECLARED : TK_LOOP_TIMED;
	// The call tells better than the idle period around it where the loop's turn ends.
	if (idle)
		tk_call_sites_leave(&polled->sites, TK_NO_STACK, TK_NO_TIME);
	tk_call_sites_enter(&polled->sites, call);
}

static void leave(struct tk_polled_thread *polled, int64_t time_ns)
{
	struct tk_timed_calls *call = call_under_way(&polled->offcpu);
	if (!call)
		return;
	tk_call_sites_leave(&polled->sites, call->stack, time_ns);
	call->end_ns = time_ns;
	call->inside_ns = time_ns - call->start_ns;

	struct tk_timed_calls *series = call - 1;
	if (polled->offcpu.calls.count > 1 && series->stack.i == call->stack.i &&
	    series->idle == call->idle && call->start_ns - series->end_ns < CLOSE_NS &&
	    time_ns - series->start_ns <= LONGEST_SERIES_NS) {
		series->end_ns = time_ns;
		series->inside_ns += call->inside_ns;
		series->count++;
		polled->offcpu.calls.count--;
	}
}

static struct tk_loop_calls read_call(struct tk_recording *recording,
				      struct tk_recorded_thread *thread,
				      const struct tk_call_record *record, int64_t time_ns)
{
	size_t depth = (record->edge.record.size - sizeof *record) / sizeof *record->frame_keys;
	return (struct tk_loop_calls){.stack =
					      tk_call_stack(recording, thread, &record->edge.record,
							    record->frame_keys, depth, time_ns),
				      .sp = (int64_t)record->sp,
				      .object = (int64_t)record->object};
}

// False if the record makes no sense.
static bool read_record(struct tk_recording *recording, struct tk_recorded_thread *thread,
			const struct tk_record *record)
{
	struct tk_polled_thread *polled = thread->polled;
	if (record->size < (record->kind == TK_CALL_ENTER ? sizeof(struct tk_call_record)
							  : sizeof(struct tk_call_edge)))
		return false;
	int64_t time_ns =
		tk_recording_time(recording, ((const struct tk_call_edge *)record)->time_ns);
	time_ns = polled->last_call_ns = TK_MAX(time_ns, polled->last_call_ns);
	if (record->flags & TK_CALL_AFTER_LOSS)
		abandon_call(polled, time_ns);

	if (record->kind == TK_CALL_ENTER)
		polled->last_call = read_call(recording, thread,
					      (const struct tk_call_record *)record, time_ns);
	switch (record->kind) {
	case TK_CALL_ENTER:
	case TK_CALL_ENTER_AGAIN:
		enter(polled, time_ns, record->flags & TK_CALL_IDLE);
		return true;
	case TK_CALL_LEAVE:
		leave(polled, time_ns);
		return true;
	case TK_CALL_IDLE_BEGIN:
		tk_call_sites_enter(&polled->sites,
				    (struct tk_loop_calls){.start_ns = time_ns,
							   .stack = TK_NO_STACK,
							   .source = TK_LOOP_DECLARED});
		return true;
	case TK_CALL_IDLE_END:
		tk_call_sites_leave(&polled->sites, TK_NO_STACK, time_ns);
		return true;
	default:
		return false;
	}
}

static bool read_any_record(struct tk_recording *recording, struct tk_recorded_thread *thread,
			    const struct tk_record *record)
{
	if (record->kind != TK_CALL_WAIT && record->kind != TK_CALL_WAKE)
		return read_record(recording, thread, record);
	if (record->kind == TK_CALL_WAIT && call_under_way(&thread->polled->offcpu))
		abandon_call(thread->polled, thread->polled->last_call_ns);
	return tk_timed_waits_read(recording, thread, record);
}

void tk_calls_read(struct tk_recording *recording, struct tk_image *image,
		   struct tk_slot_reader *slot, uint64_t limit)
{
	struct tk_ring_reader *reader = &slot->calls;
	if (reader->position >= limit)
		return;
	for (const struct tk_record *record;
	     (record = tk_ring_next(reader, limit, &image->event_copy));)
		if (slot->thread && !read_any_record(recording, slot->thread, record))
			reader->damaged = true;
	tk_timed_waits_count_lost(recording, slot);
	if (!tk_ring_release(reader) && !reader->damaged)
		return;
	if (reader->damaged && slot->thread) {
		abandon_call(slot->thread->polled, recording->now_ns);
		tk_polled_forget_cached_stacks(slot->thread->polled);
	}
	reader->damaged = false;
	tk_profile_warn(recording->profile,
			"tokay could not keep up with an event loop of process %d, so some of its "
			"janks may be missing",
			image->process->pid);
}

void tk_calls_end_image(struct tk_recorded_thread *thread, int64_t time_ns)
{
	struct tk_polled_thread *polled = thread->polled;
	leave(polled, TK_MAX(time_ns, polled->last_call_ns));
	tk_call_sites_restart(&polled->sites, time_ns);
	polled->last_call.stack = TK_NO_STACK;
	tk_polled_forget_cached_stacks(polled);
}
