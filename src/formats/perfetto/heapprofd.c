// Reads the dumps of heapprofd, Perfetto's heap profiler.
//
// A dump has each stack's totals since the start, and may leave out those that have not changed. So
// the last totals of each stack are kept.
#include "base/hash.h"
#include "formats/perfetto/trace.h"

enum {
	// Android 10 has these four tables here, and not among the sequence's.
	PROFILE_STRING = 1,
	PROFILE_FRAME = 2,
	PROFILE_CALLSTACK = 3,
	PROFILE_MAPPING = 4,
	PROFILE_DUMP = 5,

	DUMP_PID = 1,
	DUMP_SAMPLE = 2,
	DUMP_OVERRAN = 7,
	DUMP_CORRUPTED = 8,
	DUMP_GUARDRAIL = 10,
	DUMP_HEAP_NAME = 11,

	SAMPLE_CALLSTACK = 1,
	SAMPLE_ALLOCATED = 2,
	SAMPLE_FREED = 3,
	SAMPLE_PEAK = 8,
};

struct tk_pf_heap_sample {
	uint32_t thread;
	uint32_t sequence;
	uint64_t callstack;
	tk_stack_id stack; // None while the callstack is not yet defined.
	double allocated;
	double freed;
	double peak;
};

static void read_sample(struct tk_pf_trace *trace, const struct tk_pf_sequence *sequence,
			uint32_t thread, struct tk_cursor message)
{
	struct tk_proto_numbers numbers = tk_proto_numbers_in(message, &trace->fault);
	uint64_t callstack = numbers.of[SAMPLE_CALLSTACK];
	uint32_t *row = tk_map_slot(&trace->heap_sample_by_key,
				    tk_hash_add(tk_hash_pair(thread, sequence->id), callstack));
	if (*row == TK_NONE) {
		*row = (uint32_t)trace->heap_samples.count;
		TK_PUSH(trace->heap_samples, {thread, sequence->id, callstack, TK_NO_STACK});
	}
	struct tk_pf_heap_sample *sample = &trace->heap_samples.items[*row];
	if (sample->stack.i == TK_NONE)
		sample->stack = tk_pf_interned_stack(trace, sequence, callstack);
	sample->allocated = (double)numbers.of[SAMPLE_ALLOCATED];
	sample->freed = (double)numbers.of[SAMPLE_FREED];
	sample->peak = (double)numbers.of[SAMPLE_PEAK];
}

static void read_dump(struct tk_pf_trace *trace, const struct tk_pf_sequence *sequence,
		      struct tk_cursor message)
{
	struct tk_profile *profile = trace->profile;
	struct tk_proto_numbers dump = tk_proto_numbers_in(message, &trace->fault);
	tk_string_id heap = tk_pf_text(trace, tk_pf_get(trace, message, DUMP_HEAP_NAME).bytes);
	uint32_t thread = tk_pf_named_thread(trace, (int32_t)dump.of[DUMP_PID],
					     heap.i ? heap : tk_intern(profile, "libc.malloc"));
	if (dump.of[DUMP_OVERRAN] || dump.of[DUMP_CORRUPTED] || dump.of[DUMP_GUARDRAIL]) {
		profile->incomplete = true;
		tk_profile_warn(profile, "heapprofd had to stop early");
	}
	TK_PROTO_EACH(field, message, &trace->fault)
		if (field.number == DUMP_SAMPLE)
			read_sample(trace, sequence, thread, field.bytes);
}

void tk_pf_read_heap_profile(struct tk_pf_trace *trace, const struct tk_pf_packet *packet)
{
	static const unsigned tables[][2] = {
		{PROFILE_STRING, TK_PF_TABLE_FUNCTION_NAMES},
		{PROFILE_STRING, TK_PF_TABLE_PATHS},
		{PROFILE_STRING, TK_PF_TABLE_BUILD_IDS},
		{PROFILE_FRAME, TK_PF_TABLE_FRAMES},
		{PROFILE_CALLSTACK, TK_PF_TABLE_CALLSTACKS},
		{PROFILE_MAPPING, TK_PF_TABLE_MAPPINGS},
	};
	TK_PROTO_EACH(field, packet->data, &trace->fault)
		for (size_t i = 0; i < TK_COUNT(tables); i++)
			if (field.number == tables[i][0])
				tk_pf_add_interned_row(trace, packet->sequence, tables[i][1],
						       field.bytes);
	TK_PROTO_EACH(field, packet->data, &trace->fault)
		if (field.number == PROFILE_DUMP)
			read_dump(trace, packet->sequence, field.bytes);
}

static tk_stack_id stack_of(struct tk_pf_trace *trace, const struct tk_pf_heap_sample *sample)
{
	uint32_t sequence = tk_map_get(&trace->sequence_by_id, sample->sequence);
	tk_stack_id stack = sample->stack.i != TK_NONE
				    ? sample->stack
				    : tk_pf_interned_stack(trace, &trace->sequences.items[sequence],
							   sample->callstack);
	return stack.i != TK_NONE ? stack : tk_heap_stack(trace->profile, NULL, 0);
}

// A profile has either the peak or the other values. Its counts of calls are not kept, since they
// are only of the calls that were sampled.
static struct tk_heap_amounts amounts_of(const struct tk_pf_heap_sample *sample, bool at_peak)
{
	if (at_peak)
		return (struct tk_heap_amounts){{NAN, NAN, NAN, sample->peak}};
	return (struct tk_heap_amounts){
		{sample->allocated, NAN, sample->allocated - sample->freed, NAN}};
}

void tk_pf_add_heap_samples(struct tk_pf_trace *trace)
{
	struct tk_profile *profile = trace->profile;
	if (!trace->heap_samples.count)
		return;
	if (trace->events.count) {
		tk_profile_warn(profile, "the heap profile is left out, since the trace has "
					 "samples of CPU time too");
		return;
	}
	bool at_peak = false;
	for (size_t i = 0; i < trace->heap_samples.count; i++)
		at_peak |= trace->heap_samples.items[i].peak > 0;
	struct tk_heap_amounts amounts = amounts_of(trace->heap_samples.items, at_peak);
	tk_heap_add_values(profile, &amounts, TK_HEAP_LIVE);
	for (size_t i = 0; i < trace->heap_samples.count; i++) {
		const struct tk_pf_heap_sample *sample = &trace->heap_samples.items[i];
		amounts = amounts_of(sample, at_peak);
		tk_heap_add_sample(profile, sample->thread, stack_of(trace, sample), &amounts);
	}
	for (size_t i = 0; i < profile->threads.count; i++)
		profile->timeless &= !profile->threads.items[i].markers.count;
	profile->timeless &= !profile->counters.count;
}
