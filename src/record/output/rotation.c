// Gives a recording fresh tables, and calls every part of the recorder that holds row ids.
#include "record/output/rotation.h"

#include "process/clock.h"
#include "profile/segments.h"
#include "record/model/counters.h"
#include "record/model/reconcile.h"
#include "record/model/samples.h"
#include "record/model/streams.h"
#include "record/model/timed_waits.h"
#include "record/names/generated.h"
#include "record/names/remote_stacks.h"
#include "record/sources/agent/image.h"
#include "record/sources/offcpu/offcpu.h"
#include "record/sources/perf/sampler.h"
#include "record/sources/ptrace/sampler.h"
#include "record/sources/waits/targets.h"
#include "stacks/symbolizer.h"

#define ASLEEP_NS (100 * TK_MS)

void tk_recording_flush(struct tk_recording *recording)
{
	// A sleeping thread's CPU time that no sample has been charged with belongs in the segment
	// that is ending.
	for (size_t i = 0; i < recording->processes.count; i++) {
		const struct tk_recorded_process *process = recording->processes.items[i];
		for (size_t k = 0; k < process->threads.count; k++) {
			struct tk_recorded_thread *thread = process->threads.items[k];
			if (recording->now_ns - tk_offcpu_last_ran_ns(recording, thread) >
			    ASLEEP_NS)
				tk_thread_settle(recording, thread, recording->now_ns, true);
		}
	}
	tk_offcpu_flush(recording, 0);
}

static void remap_thread(struct tk_recording *recording, struct tk_recorded_thread *thread,
			 struct tk_copier *copier)
{
	thread->row = copier->thread_rows.items[thread->row];
	thread->first_name = tk_copy_string(copier, thread->first_name);
	thread->entry = tk_copy_stack(copier, thread->entry);
	tk_offcpu_thread_remap(recording, thread, copier);
}

static void remap_process(struct tk_recording *recording, struct tk_recorded_process *process,
			  struct tk_copier *copier)
{
	process->row = copier->process_rows.items[process->row];
	process->last_thread.is_known = false;
	tk_counters_remap(process, copier);
	tk_process_copy_blocks(process, copier);
	if (process->image)
		tk_image_remap(process->image, copier);
	for (size_t i = 0; i < process->threads.count; i++)
		remap_thread(recording, process->threads.items[i], copier);
}

void tk_recording_rotate(struct tk_recording *recording)
{
	// The profile keeps its address.
	TK_AUTO(profile) struct tk_profile *old = tk_profile_create();
	struct tk_profile empty = *old;
	*old = *recording->profile;
	*recording->profile = empty;

	TK_AUTO(copier) struct tk_copier copier = {.from = old, .to = recording->profile};
	tk_segment_begin(&copier);
	tk_generated_remap(recording);
	tk_remote_stacks_forget(recording->remote_stacks);
	tk_perf_sampler_forget_rows(recording);
	tk_ptrace_sampler_forget_rows(recording);
	tk_reconcile_forget_rows(recording);
	tk_wait_sources_forget_rows(recording);
	tk_timed_waits_forget(recording);
	tk_wait_pairs_remap(recording->pairs, &copier);
	for (size_t i = 0; i < recording->processes.count; i++)
		remap_process(recording, recording->processes.items[i], &copier);

	// These keep the rows that the others have copied, so they come last.
	tk_label_sites_remap(old, &copier);
	tk_segment_copy_names(&copier);
	tk_symbolizer_remap(recording->symbolizer, &copier);
}
