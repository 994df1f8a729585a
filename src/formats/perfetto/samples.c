// Reads a Perfetto trace's sampled stacks: traced_perf's, Chrome's and other profilers'.
#include "formats/perfetto/trace.h"

enum {
	UNWIND_ERROR_NONE = 1,
	SKIPPED_OUT_OF_SCOPE = 4, // The process was not to be profiled.
	TRACEPOINT_NAME = 1,

	STREAMING_CALLSTACK = 1,
	STREAMING_DELTA_US = 2,

	STACK_TASK = 1,
	STACK_CALLSTACK = 5,
	STACK_CALLSTACK_IID = 6,
	STACK_EVENT = 9,
	STACK_WEIGHT = 11,
	STACK_DEFAULTS_EVENT = 2,
	TASK_PID = 2,
	TASK_TID = 3,
	EVENT_NAME = 2,

	NS_PER_US = 1000,
};

// By their numbers in PerfEvents.Counter, with the names that perf gives them.
static const char *const perf_counters[] = {
	[1] = "cpu-clock",         [2] = "page-faults",    [3] = "task-clock",
	[4] = "context-switches",  [5] = "cpu-migrations", [6] = "minor-faults",
	[7] = "major-faults",      [10] = "cpu-cycles",    [11] = "instructions",
	[12] = "cache-references", [13] = "cache-misses",  [14] = "branch-instructions",
	[15] = "branch-misses",
};

static void add_sample(struct tk_pf_trace *trace, uint32_t thread, struct tk_sample sample,
		       tk_string_id event, double period)
{
	if (sample.start_ns != TK_NO_TIME && sample.stack.i != TK_NONE &&
	    tk_perf_events_add(&trace->events, event, thread, period))
		tk_samples_add(&trace->profile->threads.items[thread].samples, sample);
	else
		trace->profile->quality.lost++;
}

// With no timebase, traced_perf samples the CPU clock.
static void read_timebase(struct tk_pf_trace *trace, struct tk_pf_sequence *sequence,
			  struct tk_cursor timebase)
{
	struct tk_proto_numbers numbers = tk_proto_numbers_in(timebase, &trace->fault);
	struct tk_proto_field tracepoint = tk_pf_get(trace, timebase, TK_PF_TIMEBASE_TRACEPOINT);
	uint64_t counter = numbers.of[TK_PF_TIMEBASE_COUNTER];
	if (!counter && !tracepoint.number &&
	    !tk_pf_get(trace, timebase, TK_PF_TIMEBASE_RAW).number)
		counter = TK_PF_CPU_CLOCK;

	const char *known = counter < TK_COUNT(perf_counters) ? perf_counters[counter] : NULL;
	tk_string_id name = tk_intern(trace->profile, known);
	if (!name.i)
		name = tk_pf_text(trace, tk_pf_get(trace, timebase, TK_PF_TIMEBASE_NAME).bytes);
	if (!name.i)
		name = tk_pf_text(trace, tk_pf_get(trace, tracepoint.bytes, TRACEPOINT_NAME).bytes);
	sequence->perf_event = name.i ? name : tk_intern(trace->profile, "raw");
	sequence->perf_period = (double)numbers.of[TK_PF_TIMEBASE_PERIOD];
	if (known && strstr(known, "-clock") && numbers.of[TK_PF_TIMEBASE_FREQUENCY])
		sequence->perf_period = 1e9 / (double)numbers.of[TK_PF_TIMEBASE_FREQUENCY];
}

// The same frames, under "(truncated)".
static tk_stack_id truncate_stack(struct tk_pf_trace *trace, tk_stack_id stack)
{
	struct tk_profile *profile = trace->profile;
	uint32_t *known = tk_map_slot(&trace->truncated_by_stack, stack.i);
	if (*known != TK_NONE)
		return (tk_stack_id){*known};
	TK_ARRAY(tk_frame_id) frames = {0};
	for (; stack.i != TK_NONE; stack = profile->stacks.parent[stack.i])
		TK_PUSH(frames, profile->stacks.frame[stack.i]);
	TK_PUSH(frames, tk_profile_synthetic_frame(profile, TK_TRUNCATED_NAME));
	while (frames.count)
		stack = tk_stacks_intern(&profile->stacks, stack, frames.items[--frames.count]);
	free(frames.items);
	*known = stack.i;
	return stack;
}

void tk_pf_read_perf_sample(struct tk_pf_trace *trace, const struct tk_pf_packet *packet)
{
	struct tk_pf_sequence *sequence = packet->sequence;
	struct tk_proto_field callstack = {0};
	uint64_t pid = 0, tid = 0, unwind_error = 0;
	TK_PROTO_EACH(field, packet->data, &trace->fault) {
		if (field.number == TK_PF_PERF_PID)
			pid = field.value;
		else if (field.number == TK_PF_PERF_TID)
			tid = field.value;
		else if (field.number == TK_PF_PERF_CALLSTACK)
			callstack = field;
		else if (field.number == TK_PF_PERF_UNWIND_ERROR)
			unwind_error = field.value;
		else if (field.number == TK_PF_PERF_LOST)
			trace->profile->quality.lost += (uint32_t)field.value;
		else if (field.number == TK_PF_PERF_SKIPPED)
			trace->profile->quality.lost += field.value != SKIPPED_OUT_OF_SCOPE;
	}
	if (!callstack.number)
		return;
	struct tk_sample sample = {.start_ns = packet->time_ns,
				   .stack = tk_pf_interned_stack(trace, sequence, callstack.value)};
	if (unwind_error > UNWIND_ERROR_NONE)
		sample.stack = truncate_stack(trace, sample.stack);
	add_sample(trace, tk_pf_thread(trace, (int32_t)pid, (int32_t)tid), sample,
		   sequence->perf_event, sequence->perf_period);
}

static uint32_t read_task(struct tk_pf_trace *trace, struct tk_cursor message)
{
	struct tk_proto_numbers task = tk_proto_numbers_in(message, &trace->fault);
	return tk_pf_thread(trace, (int32_t)task.of[TASK_PID], (int32_t)task.of[TASK_TID]);
}

static uint32_t read_event_name(struct tk_pf_trace *trace, struct tk_cursor message)
{
	return tk_pf_text(trace, tk_pf_get(trace, message, EVENT_NAME).bytes).i;
}

// Reads a message that the sample has in place, or else by the id in the next field.
static uint32_t read_part(struct tk_pf_trace *trace, const struct tk_pf_packet *packet,
			  unsigned number, unsigned table,
			  uint32_t (*read)(struct tk_pf_trace *, struct tk_cursor))
{
	struct tk_proto_field own = tk_pf_get(trace, packet->data, number);
	struct tk_pf_interned *row = tk_pf_interned(
		packet->sequence, table, tk_pf_get(trace, packet->data, number + 1).value);
	if (own.number || !row)
		return read(trace, own.bytes);
	if (row->made == TK_NONE)
		row->made = read(trace, row->message);
	return row->made;
}

void tk_pf_read_stack_sample(struct tk_pf_trace *trace, const struct tk_pf_packet *packet)
{
	struct tk_proto_numbers numbers = tk_proto_numbers_in(packet->data, &trace->fault);
	uint64_t iid = numbers.of[STACK_CALLSTACK_IID];
	struct tk_cursor frames = tk_pf_get(trace, packet->data, STACK_CALLSTACK).bytes;
	struct tk_sample sample = {.start_ns = packet->time_ns,
				   .stack = iid ? tk_pf_interned_stack(trace, packet->sequence, iid)
						: tk_pf_inline_stack(trace, frames)};
	tk_string_id event = {
		read_part(trace, packet, STACK_EVENT, TK_PF_TABLE_COUNTERS, read_event_name)};
	add_sample(trace, read_part(trace, packet, STACK_TASK, TK_PF_TABLE_TASKS, read_task),
		   sample, event.i ? event : packet->sequence->stack_event,
		   (double)numbers.of[STACK_WEIGHT]);
}

void tk_pf_read_sample_defaults(struct tk_pf_trace *trace, struct tk_pf_sequence *sequence,
				struct tk_cursor defaults)
{
	struct tk_cursor perf = tk_pf_get(trace, defaults, TK_PF_DEFAULTS_PERF_SAMPLE).bytes;
	struct tk_cursor stack = tk_pf_get(trace, defaults, TK_PF_DEFAULTS_STACK_SAMPLE).bytes;
	read_timebase(trace, sequence, tk_pf_get(trace, perf, TK_PF_PERF_DEFAULTS_TIMEBASE).bytes);
	sequence->stack_event.i =
		read_event_name(trace, tk_pf_get(trace, stack, STACK_DEFAULTS_EVENT).bytes);
}

// The stacks and the changes in time are two lists of one length.
void tk_pf_read_streaming_profile(struct tk_pf_trace *trace, const struct tk_pf_packet *packet)
{
	struct tk_pf_sequence *sequence = packet->sequence;
	TK_ARRAY(int64_t) times_ns = {0};
	TK_PROTO_EACH(field, packet->data, &trace->fault)
		for (uint64_t delta_us;
		     field.number == STREAMING_DELTA_US &&
		     tk_proto_next_varint(&field.bytes, &trace->fault, &delta_us);)
			TK_PUSH(times_ns,
				tk_pf_clocks_convert(&trace->clocks, 0, TK_PF_MONOTONIC,
						     (sequence->monotonic_us += delta_us) *
							     NS_PER_US));
	uint32_t thread = tk_pf_thread(trace, sequence->pid, sequence->tid);
	size_t next = 0;
	TK_PROTO_EACH(field, packet->data, &trace->fault) {
		for (uint64_t iid; field.number == STREAMING_CALLSTACK &&
				   tk_proto_next_varint(&field.bytes, &trace->fault, &iid);) {
			struct tk_sample sample = {
				.start_ns =
					next < times_ns.count ? times_ns.items[next++] : TK_NO_TIME,
				.stack = tk_pf_interned_stack(trace, sequence, iid)};
			add_sample(trace, thread, sample, (tk_string_id){0}, 0);
		}
	}
	free(times_ns.items);
}
