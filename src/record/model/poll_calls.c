// Gives each call to the thread's off-CPU time, and to its call sites.
#include "record/model/poll_calls.h"

#include "process/clock.h"

// Calls that follow each other more closely than this are kept as one, up to this length.
#define CLOSE_NS (500 * TK_US)
#define LONGEST_SERIES_NS (2 * TK_MS)

static struct tk_timed_calls *call_under_way(struct tk_offcpu_time *time)
{
	struct tk_timed_calls *last =
		time->calls.count ? &time->calls.items[time->calls.count - 1] : NULL;
	return last && last->end_ns == TK_STILL_IN_CALL ? last : NULL;
}

// Times come from the program's memory, so they may be out of order.
static int64_t in_order(struct tk_offcpu_thread *offcpu, int64_t time_ns)
{
	return offcpu->last_call_ns = TK_MAX(time_ns, offcpu->last_call_ns);
}

void tk_poll_calls_abandon(struct tk_offcpu_thread *offcpu, int64_t time_ns)
{
	struct tk_timed_calls *call = call_under_way(&offcpu->time);
	if (call) {
		tk_call_sites_leave(&offcpu->sites, call->stack, TK_NO_TIME);
		offcpu->time.calls.count--;
	}
	offcpu->sites.sure_since_ns = TK_MAX(time_ns, offcpu->last_call_ns);
}

void tk_poll_calls_interrupt(struct tk_offcpu_thread *offcpu)
{
	if (call_under_way(&offcpu->time))
		tk_poll_calls_abandon(offcpu, offcpu->last_call_ns);
}

void tk_poll_calls_enter(struct tk_offcpu_thread *offcpu, struct tk_poll_call_start start,
			 int64_t time_ns)
{
	time_ns = in_order(offcpu, time_ns);
	tk_poll_calls_interrupt(offcpu);
	if (start.stack.i == TK_NONE) {
		tk_poll_calls_abandon(offcpu, time_ns);
		return;
	}
	TK_PUSH(offcpu->time.calls, {time_ns, TK_STILL_IN_CALL, 0, 1, start.stack, start.idle});
	// The call tells better than the idle period around it where the loop's turn ends.
	if (start.idle)
		tk_call_sites_leave(&offcpu->sites, TK_NO_STACK, TK_NO_TIME);
	tk_call_sites_enter(&offcpu->sites,
			    (struct tk_loop_calls){
				    .start_ns = time_ns,
				    .stack = start.stack,
				    .source = start.idle ? TK_LOOP_DECLARED : TK_LOOP_TIMED,
				    .sp = start.sp,
				    .object = start.object,
			    });
}

void tk_poll_calls_leave(struct tk_offcpu_thread *offcpu, int64_t time_ns)
{
	time_ns = in_order(offcpu, time_ns);
	struct tk_timed_calls *call = call_under_way(&offcpu->time);
	if (!call)
		return;
	tk_call_sites_leave(&offcpu->sites, call->stack, time_ns);
	call->end_ns = time_ns;
	call->inside_ns = time_ns - call->start_ns;

	struct tk_timed_calls *series = call - 1;
	if (offcpu->time.calls.count > 1 && series->stack.i == call->stack.i &&
	    series->idle == call->idle && call->start_ns - series->end_ns < CLOSE_NS &&
	    time_ns - series->start_ns <= LONGEST_SERIES_NS) {
		series->end_ns = time_ns;
		series->inside_ns += call->inside_ns;
		series->count++;
		offcpu->time.calls.count--;
	}
}

void tk_poll_calls_set_idle(struct tk_offcpu_thread *offcpu, bool idle, int64_t time_ns)
{
	time_ns = in_order(offcpu, time_ns);
	if (idle)
		tk_call_sites_enter(&offcpu->sites,
				    (struct tk_loop_calls){.start_ns = time_ns,
							   .stack = TK_NO_STACK,
							   .source = TK_LOOP_DECLARED});
	else
		tk_call_sites_leave(&offcpu->sites, TK_NO_STACK, time_ns);
}

void tk_poll_calls_restart(struct tk_offcpu_thread *offcpu, int64_t time_ns)
{
	tk_poll_calls_leave(offcpu, time_ns);
	tk_call_sites_restart(&offcpu->sites, time_ns);
}
