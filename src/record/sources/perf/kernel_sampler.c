// Samples the kernel's stacks alone, with no copy of the user's.
#include "record/sources/perf/kernel_sampler.h"

#include "process/clock.h"
#include "process/cpu.h"
#include "record/model/events.h"
#include "record/model/tasks.h"
#include "record/sources/perf/inherited_event.h"
#include "record/sources/perf/state.h"
#include "wire/records.h"

enum {
	RING_BYTES = 128 << 10,
	LEAST_RING_BYTES = 32 << 10,
	// Reading the kernel's symbols takes a tenth of a second. That is not done for a program
	// that has spent only a few ticks in the kernel.
	FEWEST_SAMPLES = 8,
	// Nor is it done while agents write so fast that their rings would overflow meanwhile.
	MOST_EVENT_BYTES_PER_US = 10,
};

struct tk_kernel_sampler {
	struct tk_inherited_event event;
	TK_ARRAY(tk_frame_id) frames;
	uint64_t samples;
};

void tk_kernel_sampler_destroy(struct tk_kernel_sampler *sampler)
{
	if (!sampler)
		return;
	tk_inherited_event_close(&sampler->event);
	free(sampler->frames.items);
	free(sampler);
}

struct tk_kernel_sampler *tk_kernel_sampler_create(const struct tk_recording *recording, pid_t pid)
{
	struct perf_event_attr attr = tk_perf_inherited_attr(PERF_COUNT_SW_TASK_CLOCK);
	// The agent samples the kernel once in a tick. This runs a little faster, and out of step.
	attr.sample_period = (uint64_t)(recording->tick_ns * 9 / 10);
	attr.sample_type = TK_PERF_SAMPLE_TYPE;
	attr.sample_regs_user = tk_perf_regs_mask();
	attr.exclude_user = attr.exclude_callchain_user = true;
	attr.task = attr.comm = attr.comm_exec = false;
	struct tk_inherited_event event = {0};
	if (tk_perf_try_event(attr) ||
	    !tk_inherited_event_open(&event, &attr, pid, RING_BYTES, LEAST_RING_BYTES))
		return NULL;
	struct tk_kernel_sampler *sampler = TK_NEW(struct tk_kernel_sampler, 1);
	sampler->event = event;
	return sampler;
}

static void read_sample(struct tk_kernel_sampler *sampler, struct tk_recording *recording,
			const struct tk_perf_record *record)
{
	struct tk_recorded_process *process = tk_process_find(recording, record->pid);
	struct tk_perf_sample sample;
	if (!process || process->method != TK_METHOD_AGENT || ++sampler->samples < FEWEST_SAMPLES ||
	    !tk_perf_sample_parse(record, &sample) || sample.abi != PERF_SAMPLE_REGS_ABI_64)
		return;
	if (!recording->perf->kernel &&
	    (int64_t)recording->event_bytes > recording->now_ns / TK_US * MOST_EVENT_BYTES_PER_US)
		return;
	struct tk_regs regs;
	tk_regs_from_perf(sample.regs, sample.regs_mask, &regs);
	sampler->frames.count = 0;
	for (size_t at = tk_cursor_left(&sample.kernel_chain) / 8; at--;)
		TK_PUSH(sampler->frames, tk_perf_kernel_frame(recording, sample.kernel_chain, at));
	tk_model_apply(
		recording,
		&(struct tk_event){TK_EVENT_KERNEL_STACK, .tid = record->tid,
				   .kernel_stack = {tk_kernel_site(regs.pc, regs.value[TK_REG_SP]),
						    sampler->frames.items, sampler->frames.count}});
}

// A record that is lost costs no time: the agent's sample just has no frames of the kernel's.
void tk_kernel_sampler_drain(struct tk_kernel_sampler *sampler, struct tk_recording *recording)
{
	if (!sampler)
		return;
	tk_perf_rings_gather(sampler->event.rings);
	for (struct tk_perf_record record; tk_perf_rings_next(sampler->event.rings, &record);)
		if (record.type == PERF_RECORD_SAMPLE)
			read_sample(sampler, recording, &record);
}
