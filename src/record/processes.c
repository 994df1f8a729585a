// Starts and stops each source's work on a process or thread.
#include "record/processes.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "process/seccomp.h"
#include "record/model/samples.h"
#include "record/names/generated.h"
#include "record/names/runtimes.h"
#include "record/samplers.h"
#include "record/sources/agent/drain.h"
#include "record/sources/agent/messages.h"
#include "record/sources/offcpu/offcpu.h"
#include "record/sources/perf/sampler.h"
#include "record/sources/proc/counters.h"
#include "record/sources/proc/discovery.h"
#include "record/sources/proc/exit_status.h"
#include "record/sources/proc/title.h"
#include "record/sources/proc/unwaited.h"
#include "record/sources/waits/futexes.h"
#include "record/sources/waits/held_streams.h"
#include "record/system/limits.h"
#include "record/system/recording_clock.h"

#define LONGEST_CALL_NS (10 * TK_SECOND)

// A process this young has its title read with its counters, in case it ends before the next names.
#define YOUNG_NS (500 * TK_MS)

static void process_began(struct tk_recording *recording, struct tk_recorded_process *process)
{
	bool has_room = recording->processes.count <= tk_spare_descriptors() / 8;
	process->pid_fd = has_room ? (int)tk_optional_syscall(SYS_pidfd_open, process->pid, 0) : -1;
	process->wait_status = -1;
}

static void program_ended(struct tk_recording *recording, struct tk_recorded_process *process,
			  int64_t time_ns)
{
	tk_agent_end_image(recording, process, time_ns);
	tk_perf_forget_mappings(recording, process);
	tk_futexes_forget(process);
	process->tasks.kind = NULL;
}

static void process_ended(struct tk_recording *recording, struct tk_recorded_process *process)
{
	if (process->attached)
		recording->family.reaped_ns += process->children_ns;
	tk_perf_end_process(recording, process);
	tk_offcpu_end_process(process);
	tk_auto_close(&process->pid_fd);
	tk_map_release(&process->ended_tids);
	free(process->pending_exec);
	free(process->listed_tids.items);
}

static void thread_ended(struct tk_recording *recording, struct tk_recorded_thread *thread)
{
	int64_t end_ns = tk_thread_row(recording, thread)->end_ns;
	if (thread->slot)
		tk_drain_release_thread(recording, thread, end_ns);
	tk_offcpu_end_thread(recording, thread, end_ns);
}

const struct tk_task_hooks tk_source_hooks = {
	.process_began = process_began,
	.program_ended = program_ended,
	.process_ended = process_ended,
	.thread_began = tk_offcpu_begin_thread,
	.thread_ended = thread_ended,
	.whole_name = tk_runtime_whole_name,
};

// For a process that has no pidfd.
static bool has_exited(pid_t pid)
{
	struct tk_task task;
	if (tk_task_read(pid, pid, &task))
		return task.state == 'Z' && task.thread_count <= 1;
	return kill(pid, 0) && errno == ESRCH;
}

void tk_processes_find_exits(struct tk_recording *recording)
{
	size_t count = recording->processes.count, polled = 0;
	TK_AUTO(free) struct pollfd *fds = TK_NEW(struct pollfd, count);
	// poll refuses more entries than the process may have descriptors, even unused ones.
	for (size_t i = 0; i < count; i++)
		if (recording->processes.items[i]->pid_fd >= 0)
			fds[polled++] =
				(struct pollfd){recording->processes.items[i]->pid_fd, POLLIN};
	poll(fds, polled, 0);
	for (size_t i = count; i--;) {
		struct tk_recorded_process *process = recording->processes.items[i];
		process->gone |=
			process->pid_fd < 0 ? has_exited(process->pid) : fds[--polled].revents != 0;
		if (!process->gone)
			process->alive_ns = recording->now_ns;
	}
}

void tk_process_read_remains(struct tk_recording *recording, struct tk_recorded_process *process)
{
	if (process->wait_status >= 0)
		return;
	process->wait_status = tk_read_wait_status(process);
	// The kernel forgets a process once its parent has reaped it.
	uint32_t told = process->shared ? process->shared->exit_code_plus_1 : 0;
	if (process->wait_status < 0 && told)
		process->wait_status = W_EXITCODE((int)((told - 1) & 0xff), 0);
	tk_offcpu_read_remains(recording, process);
}

static int64_t end_time_ns(const struct tk_recording *recording,
			   const struct tk_recorded_process *process)
{
	if (process->exit_ns != TK_NO_TIME)
		return process->exit_ns;
	if (process->shared && process->shared->exit_ns)
		return tk_recording_time(recording, process->shared->exit_ns);
	if (process->gone && process->task_records.exit_ns)
		return TK_MAX(process->task_records.exit_ns, process->alive_ns);
	return recording->now_ns;
}

static void note_unheard(struct tk_recording *recording, const struct tk_recorded_process *process)
{
	*tk_map_slot(&recording->ended_unheard, (uint64_t)process->pid) =
		(uint32_t)(recording->now_ns / TK_MS);
	tk_profile_warn(recording->profile,
			"some processes may lack stacks, or rows of their own: tokay had no "
			"descriptor left to hear from their agents; raise `ulimit -n`");
}

static void end_process(struct tk_recording *recording, struct tk_recorded_process *process)
{
	int64_t time_ns = end_time_ns(recording, process);
	if (process->gone) {
		tk_process_read_remains(recording, process);
		tk_report_wait_status(recording, process, time_ns);
	}
	if (recording->has_unread_messages)
		note_unheard(recording, process);
	tk_check_for_unwaited(recording, process);
	tk_process_counters_end(recording, process, time_ns);
	tk_samplers_warn(recording, process);
	if (process->method == TK_METHOD_UNDECIDED)
		tk_process_set_method(recording, process, TK_METHOD_UNDECIDED,
				      process->gone ? "it ended before a sampler could start"
						    : "it began just as the recording ended");
	if (process->method != TK_METHOD_AGENT && process->method != TK_METHOD_PERF)
		for (size_t at = process->threads.count; at-- && !process->image;)
			tk_end_vanished_thread(recording, process->threads.items[at], time_ns);
	tk_process_end(recording, process, time_ns);
}

void tk_processes_read_rings(struct tk_recording *recording)
{
	for (size_t i = 0; i < recording->processes.count; i++) {
		struct tk_recorded_process *process = recording->processes.items[i];
		tk_generated_follow(recording, process);
		if (process->image)
			tk_drain_image(recording, process->image);
	}
}

// If so, its time is kept for the sample that comes when the call returns.
static bool is_in_long_call(const struct tk_recording *recording, struct tk_recorded_thread *thread)
{
	struct tk_cpu_time *cpu = &thread->cpu;
	if (!thread->slot || thread->process->method != TK_METHOD_AGENT || recording->paused ||
	    !tk_cpu_time_lacks_ticks(cpu, cpu->latest_ns) ||
	    cpu->latest_ns - cpu->at_tick_ns > LONGEST_CALL_NS ||
	    recording->now_ns - tk_offcpu_last_ran_ns(recording, thread) > TK_LIVELY_NS)
		return false;
	bool awake = tk_offcpu_stayed_awake(recording, thread);
	cpu->held_ns = awake ? cpu->latest_ns : cpu->held_ns;
	return awake;
}

// Unsampled time is not urgent, and visiting every thread in every round would be most of what a
// process with thousands of them costs.
static void settle_some_threads(struct tk_recording *recording, struct tk_recorded_process *process)
{
	size_t stride = TK_MIN(process->threads.count / 64 + 1, (size_t)16);
	for (size_t k = process->rounds++ % stride; k < process->threads.count; k += stride)
		if (!is_in_long_call(recording, process->threads.items[k]))
			tk_thread_settle(recording, process->threads.items[k], recording->now_ns,
					 false);
}

void tk_processes_end_round(struct tk_recording *recording)
{
	for (size_t i = 0; i < recording->processes.count;) {
		struct tk_recorded_process *process = recording->processes.items[i];
		if (process->gone) {
			end_process(recording, process);
			continue;
		}
		bool has_run = tk_process_counters_poll(recording, process);
		if (has_run &&
		    recording->now_ns - tk_process_start_ns(recording, process) < YOUNG_NS)
			tk_process_poll_title(recording, process);
		if (has_run)
			tk_check_for_unwaited(recording, process);
		tk_held_streams_poll(recording, process);
		settle_some_threads(recording, process);
		i++;
	}
}

void tk_processes_poll_names(struct tk_recording *recording, bool of_all)
{
	for (size_t i = 0; i < recording->processes.count; i++) {
		struct tk_recorded_process *process = recording->processes.items[i];
		bool has_run = false;
		for (size_t k = 0; k < process->threads.count && !process->gone; k++) {
			if (!of_all && !tk_offcpu_has_run(process->threads.items[k]))
				continue;
			tk_discover_name(recording, process->threads.items[k]);
			has_run = true;
		}
		if (has_run)
			tk_process_poll_title(recording, process);
		tk_samplers_warn(recording, process);
	}
}

void tk_processes_release(struct tk_recording *recording)
{
	while (recording->processes.count) {
		struct tk_recorded_process *process = recording->processes.items[0];
		// Only now: a forked child reads this in its parent's memory, which it may outlive.
		if (process->shared)
			process->shared->stopped = true;
		end_process(recording, process);
	}
	tk_offcpu_flush(recording, 0);
	tk_generated_release(recording);
}
