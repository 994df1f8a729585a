// Starts, pauses and stops the sampling of threads by perf events.
#include "record/sources/perf/sampler.h"

#include <errno.h>
#include <inttypes.h>

#include "process/clock.h"
#include "process/tasks.h"
#include "record/model/events.h"
#include "record/model/samples.h"
#include "record/names/remote_stacks.h"
#include "record/sources/perf/frame_readers.h"
#include "record/sources/perf/state.h"
#include "record/sources/perf/task_records.h"
#include "record/sources/proc/scan.h"
#include "runtimes/kinds.h"

#define NOTABLE_NS (20 * TK_MS)

void tk_perf_sampler_create(struct tk_recording *recording, uint32_t stack_bytes)
{
	recording->perf = TK_NEW(struct tk_perf_sampler, 1);
	recording->perf->stack_bytes = stack_bytes ? stack_bytes / 8 * 8 : TK_USUAL_STACK_BYTES;
}

void tk_perf_sampler_destroy(struct tk_recording *recording)
{
	struct tk_perf_sampler *perf = TK_TAKE(recording->perf);
	if (!perf)
		return;
	int64_t missed_ns = perf->coverage.seen_ns - perf->coverage.sampled_ns;
	if (perf->events && !tk_perf_events_see_kernel(perf->events) &&
	    missed_ns > TK_MAX(perf->coverage.seen_ns / 10, NOTABLE_NS))
		tk_profile_warn(recording->profile,
				"from outside, time in the kernel shows as " TK_UNSAMPLED_NAME
				", as do very short threads; for the kernel's stacks, record as "
				"root or set kernel.perf_event_paranoid=1");
	if (perf->late_snapshots * 100 > recording->samples)
		tk_profile_warn(
			recording->profile,
			"the machine was too busy to read Python's frames at once for %" PRIu64
			" samples; those show Python's stack of a moment later, without the "
			"native frames within it",
			perf->late_snapshots);
	tk_frame_readers_destroy(perf->frame_readers);
	tk_perf_events_destroy(perf->events);
	tk_kernel_frames_destroy(perf->kernel);
	free(perf);
}

tk_frame_id tk_perf_kernel_frame(struct tk_recording *recording, struct tk_cursor chain, size_t at)
{
	struct tk_perf_sampler *perf = recording->perf;
	if (!perf->kernel)
		perf->kernel = tk_kernel_frames_create(recording->profile);
	uint64_t address;
	memcpy(&address, chain.at + 8 * at, sizeof address);
	return tk_kernel_frame(perf->kernel, address - (at > 0));
}

void tk_perf_sampler_forget_rows(struct tk_recording *recording)
{
	tk_kernel_frames_forget(recording->perf->kernel);
	tk_kernel_stacks_forget(recording);
}

enum tk_perf_access tk_perf_sampler_access(struct tk_recording *recording)
{
	struct tk_perf_sampler *perf = recording->perf;
	if (!perf->events && !perf->failure) {
		int64_t period_ns = (int64_t)recording->settings.perf_period_ns;
		perf->events = tk_perf_events_create(period_ns ? period_ns : recording->interval_ns,
						     perf->stack_bytes);
		perf->failure = perf->events ? 0 : errno;
	}
	return perf->events ? TK_PERF_ALLOWED : tk_perf_access_of_errno(perf->failure);
}

struct tk_perf_process *tk_perf_process_of(struct tk_recording *recording,
					   struct tk_recorded_process *process,
					   const struct tk_perf_process *parent)
{
	if (process->perf)
		return process->perf;
	process->perf = TK_NEW(struct tk_perf_process, 1);
	process->perf->space = parent ? tk_address_space_fork(parent->space)
				      : tk_address_space_create(
						tk_remote_stacks_binaries(recording), process->pid);
	return process->perf;
}

// Context switches count on from here.
static void read_clock(struct tk_recording *recording, struct tk_recorded_thread *thread)
{
	tk_thread_note_cpu(recording, thread, tk_read_thread_clock(thread->tid));
	thread->cpu.switches.cpu_ns = thread->cpu.latest_ns;
	thread->cpu.switches.state = TK_SWITCH_UNKNOWN;
}

int tk_perf_sample_thread(struct tk_recording *recording, struct tk_recorded_thread *thread)
{
	// To the kernel, thread 0 is the caller.
	thread->perf.refused = true;
	if (!thread->tid)
		return ESRCH;
	read_clock(recording, thread);
	uint64_t source =
		tk_perf_events_open(recording->perf->events, thread->tid, recording->paused);
	if (!source)
		return errno;
	thread->perf.refused = false;
	thread->perf.source = source;
	struct tk_perf_process *own = tk_perf_process_of(recording, thread->process, NULL);
	TK_PUSH(own->sources, source);
	return 0;
}

void tk_perf_read_mappings(struct tk_recording *recording, struct tk_recorded_process *process)
{
	struct tk_address_space *space = tk_perf_process_of(recording, process, NULL)->space;
	if (process->threads.count)
		tk_address_space_read(space, process->threads.items[0]->tid);
}

static bool is_in_use(const struct tk_recording *recording, uint64_t source)
{
	for (size_t i = 0; i < recording->processes.count; i++) {
		const struct tk_recorded_process *process = recording->processes.items[i];
		for (size_t k = 0; k < process->threads.count; k++)
			if (process->threads.items[k]->perf.source == source)
				return true;
	}
	return false;
}

// Gives the process's threads events that wake the recorder at each sample.
static void reopen_events(struct tk_recording *recording, struct tk_recorded_process *process)
{
	struct tk_sampling_events *events = recording->perf->events;
	size_t old_count = process->perf->sources.count;
	for (size_t i = 0; i < process->threads.count; i++) {
		struct tk_recorded_thread *thread = process->threads.items[i];
		if (thread->perf.source &&
		    !tk_perf_events_source_wakes(events, thread->perf.source))
			tk_perf_sample_thread(recording, thread);
	}
	if (process->perf->sources.count == old_count)
		return;
	for (size_t i = 0; i < old_count; i++)
		if (!is_in_use(recording, process->perf->sources.items[i]))
			tk_perf_events_close(events, process->perf->sources.items[i]);
	// The old events' last records will not be read.
	tk_perf_read_mappings(recording, process);
	tk_proc_scan_request(recording);
}

void tk_perf_start_snapshots(struct tk_recording *recording, struct tk_recorded_process *process)
{
	struct tk_perf_sampler *perf = recording->perf;
	if (!perf->events || !process->perf || process->perf->has_snapshots ||
	    !process->threads.count || !tk_address_space_may_need_snapshots(process->perf->space))
		return;
	tk_address_space_begin_replay(process->perf->space, process->threads.items[0]->tid);
	for (unsigned i = 0; tk_runtime_kinds[i] && !process->perf->has_snapshots; i++) {
		const struct tk_runtime *runtime =
			tk_runtime_kinds[i]->take_snapshot
				? tk_address_space_runtime(process->perf->space,
							   tk_runtime_kinds[i])
				: NULL;
		if (!runtime)
			continue;
		if (!perf->frame_readers)
			perf->frame_readers =
				tk_frame_readers_create(tk_perf_events_rings(perf->events));
		tk_frame_readers_add_process(perf->frame_readers, process->pid, runtime);
		process->perf->has_snapshots = true;
		tk_perf_events_wake_at_samples(perf->events);
		reopen_events(recording, process);
	}
}

void tk_perf_look_for_runtimes(struct tk_recording *recording, struct tk_recorded_process *process)
{
	if (!process->threads.count)
		return;
	tk_perf_read_mappings(recording, process);
	tk_address_space_begin_replay(process->perf->space, process->threads.items[0]->tid);
	tk_address_space_search_program(process->perf->space);
	tk_perf_start_snapshots(recording, process);
}

static void stop_snapshots(struct tk_recording *recording, struct tk_recorded_process *process)
{
	if (process->perf->has_snapshots)
		tk_frame_readers_remove_process(recording->perf->frame_readers, process->pid);
	process->perf->has_snapshots = false;
}

void tk_perf_forget_mappings(struct tk_recording *recording, struct tk_recorded_process *process)
{
	if (!process->perf)
		return;
	stop_snapshots(recording, process);
	tk_address_space_clear(process->perf->space);
}

static void release_process(struct tk_recording *recording, struct tk_recorded_process *process)
{
	stop_snapshots(recording, process);
	tk_address_space_destroy(process->perf->space);
	free(process->perf->sources.items);
	free(TK_TAKE(process->perf));
}

void tk_perf_stop_sampling(struct tk_recording *recording, struct tk_recorded_process *process)
{
	if (!process->perf)
		return;
	struct tk_sampling_events *events = recording->perf->events;
	for (size_t i = 0; i < process->perf->sources.count; i++)
		tk_perf_events_close(events, process->perf->sources.items[i]);
	for (size_t i = 0; i < recording->processes.count; i++) {
		struct tk_recorded_process *other = recording->processes.items[i];
		for (size_t k = 0; other->perf && k < other->threads.count; k++) {
			struct tk_recorded_thread *thread = other->threads.items[k];
			if (other != process && tk_perf_events_source(events, thread->perf.source))
				continue;
			thread->perf.source = 0;
			thread->perf.refused &= other != process;
			thread->cpu.switches.state = TK_SWITCH_UNKNOWN;
			other->has_unsampled_threads = true;
		}
	}
	release_process(recording, process);
}

void tk_perf_end_process(struct tk_recording *recording, struct tk_recorded_process *process)
{
	if (!process->perf)
		return;
	recording->perf->coverage.seen_ns += process->perf->coverage.seen_ns;
	recording->perf->coverage.sampled_ns += process->perf->coverage.sampled_ns;
	release_process(recording, process);
}

void tk_perf_recover(struct tk_recording *recording)
{
	for (size_t i = 0; i < recording->processes.count; i++)
		if (recording->processes.items[i]->perf)
			tk_perf_read_mappings(recording, recording->processes.items[i]);
	tk_proc_scan_request(recording);
}

void tk_perf_sampler_pause(struct tk_recording *recording, bool paused)
{
	if (!recording->perf || !recording->perf->events)
		return;
	tk_perf_events_enable_all(!paused);
	tk_task_records_enable(recording);
	tk_model_apply(recording, &(struct tk_event){TK_EVENT_GAP});
	tk_proc_scan_request(recording);
	// Events that are off report no mappings or context switches either.
	for (size_t i = 0; !paused && i < recording->processes.count; i++) {
		struct tk_recorded_process *process = recording->processes.items[i];
		for (size_t k = 0; process->perf && k < process->threads.count; k++)
			read_clock(recording, process->threads.items[k]);
	}
	if (!paused)
		tk_perf_recover(recording);
}
