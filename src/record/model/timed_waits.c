// Gives a timed wait to the thread's off-CPU time, with its stack, and to the search for its waker.
#include "record/model/timed_waits.h"

#include "process/clock.h"
#include "record/model/poll_calls.h"
#include "wire/waits.h"

// A hook's own frame, and those of libc inside it, innermost first.
struct inner_frames {
	tk_frame_id frames[8];
	uint32_t count;
};

struct tk_hooked_functions {
	struct tk_map at; // By the hooked function's frame.
	TK_ARRAY(struct inner_frames) inner;
};

void tk_timed_waits_forget(struct tk_recording *recording)
{
	if (!recording->hooked)
		return;
	tk_map_release(&recording->hooked->at);
	free(recording->hooked->inner.items);
	free(TK_TAKE(recording->hooked));
}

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

static void learn_inner_frames(struct tk_hooked_functions *known,
			       const struct tk_stack_table *stacks, tk_stack_id hooked,
			       tk_stack_id polled)
{
	struct inner_frames inner = {0};
	for (; polled.i != stacks->parent[hooked.i].i; polled = stacks->parent[polled.i]) {
		if (polled.i == TK_NONE || inner.count == TK_COUNT(inner.frames))
			return;
		inner.frames[inner.count++] = stacks->frame[polled.i];
	}
	uint32_t *at = tk_map_slot(&known->at, stacks->frame[hooked.i].i);
	if (*at == TK_NONE && inner.count) {
		*at = (uint32_t)known->inner.count;
		TK_PUSH(known->inner, inner);
	}
}

// A hook's stack ends at the function that it stands in for, and a polled one goes on into libc.
// Once both have been seen, the waits that were not polled get those frames too.
static tk_stack_id whole_stack(struct tk_recording *recording, const struct tk_offcpu_time *offcpu,
			       tk_stack_id stack, int64_t start_ns)
{
	if (!recording->hooked)
		recording->hooked = TK_NEW(struct tk_hooked_functions, 1);
	struct tk_hooked_functions *known = recording->hooked;
	struct tk_stack_table *stacks = &recording->profile->stacks;
	tk_stack_id polled = polled_stack(offcpu, start_ns);
	if (stack.i == TK_NONE)
		return polled;
	bool is_hidden =
		polled.i != TK_NONE &&
		recording->profile->frames.rows.items[stacks->frame[polled.i].i].library.i ==
			TK_NONE;
	if (polled.i != TK_NONE && !is_hidden) {
		learn_inner_frames(known, stacks, stack, polled);
		return polled;
	}
	uint32_t at = tk_map_get(&known->at, stacks->frame[stack.i].i);
	if (at == TK_NONE)
		return stack;
	stack = stacks->parent[stack.i];
	for (uint32_t i = known->inner.items[at].count; i--;)
		stack = tk_stacks_intern(stacks, stack, known->inner.items[at].frames[i]);
	return stack;
}

static void add_calls(struct tk_recording *recording, struct tk_offcpu_thread *offcpu,
		      const struct tk_logged_wait *logged, const struct tk_ended_wait *wait)
{
	tk_stack_id stack = whole_stack(recording, &offcpu->time, logged->stack, wait->from_ns);
	if (logged->stack.i != TK_NONE)
		offcpu->last_wait_stack = stack;
	else if (stack.i == TK_NONE && logged->as_last)
		stack = offcpu->last_wait_stack;
	if (stack.i == TK_NONE)
		return;
	uint64_t span_ns = (uint64_t)(wait->row.end_ns - wait->row.start_ns);
	bool is_series = wait->from_ns != wait->row.start_ns;
	uint64_t inside_ns = is_series ? TK_MIN(logged->inside_ns, span_ns) : span_ns;
	bool was_woken = !is_series && !logged->timed_out && !logged->interrupted;
	tk_offcpu_time_add_calls(
		&offcpu->time,
		(struct tk_timed_calls){
			.start_ns = wait->row.start_ns,
			.end_ns = wait->row.end_ns,
			.inside_ns = (int64_t)inside_ns / TK_US * TK_US,
			.count = is_series ? TK_MAX(wait->row.count, 2U) : 1,
			.stack = stack,
			.idle = logged->idle,
			.target = was_woken ? wait->target : (struct tk_wait_target){0},
		});
}

void tk_timed_waits_add(struct tk_recording *recording, struct tk_recorded_thread *thread,
			const struct tk_logged_wait *logged, int64_t end_ns)
{
	struct tk_offcpu_thread *offcpu = thread->offcpu;
	tk_poll_calls_interrupt(offcpu);
	struct tk_ended_wait wait = {
		.row.start_ns = TK_MAX(logged->start_ns, offcpu->waits.timed_until_ns),
		.row.count = TK_MAX(logged->count, 1U),
		.row.outcome = logged->timed_out && !logged->target.is_held ? TK_WAIT_TIMED_OUT
									    : TK_WAIT_ENDED,
		.thread = thread->row,
		.target = logged->target,
		.is_hung_up = logged->is_hung_up,
		.trusts_awaited = logged->trusts_awaited,
	};
	wait.from_ns = TK_MAX(logged->last_start_ns, wait.row.start_ns);
	wait.until_ns = TK_MAX(end_ns, wait.from_ns);
	offcpu->waits.timed_until_ns = wait.row.end_ns = wait.until_ns;
	if (wait.from_ns != wait.row.start_ns)
		wait.row.length_ns = (int64_t)TK_MIN(logged->length_ns, (uint64_t)TK_LONG_WAIT_NS);
	if (!logged->in_poll)
		add_calls(recording, offcpu, logged, &wait);
	claim_readings(&offcpu->time, wait.from_ns, wait.until_ns);
	if (wait.row.end_ns > wait.row.start_ns)
		tk_wait_pairs_add_wait(recording->pairs, wait);
}
