// Begins tasks from what /proc says of them.
#include "record/sources/proc/discovery.h"

#include <errno.h>

#include "record/model/samples.h"
#include "record/model/tasks.h"
#include "record/sources/offcpu/offcpu.h"
#include "record/system/recording_clock.h"

struct tokay_error *tk_check_attachable(pid_t pid)
{
	tk_id_list threads = {0};
	tk_list_threads(pid, &threads);
	TK_AUTO(free) pid_t *tids = threads.items;
	// Its main thread may have exited alone.
	struct tk_task task;
	size_t at = 0;
	while (at < threads.count && (!tk_task_read(pid, tids[at], &task) || task.ending))
		at++;
	if (at == threads.count)
		return tk_error("it has exited");
	if (task.of_kernel)
		return tk_error("it is a thread of the kernel's");
	if (pid == getpid())
		return tk_error("it is tokay itself");
	TK_AUTO(close) int fd = tk_open_process_file(tids[at], "maps");
	if (fd < 0 && (errno == EACCES || errno == EPERM))
		return tk_error("it is another user's, has privileges that you lack, or is not "
				"dumpable; run tokay as root (in a container, with --cap-add "
				"SYS_PTRACE)");
	return fd < 0 ? tk_error_os(errno, NULL, "cannot open its list of mappings") : NULL;
}

// gVisor gives every task a start time of 0.
static bool is_older(const struct tk_recording *recording, const struct tk_task *task)
{
	return task->start_ns
		       ? task->start_ns <= recording->origin_boot_ns && !recording->runs_command
		       : !recording->runs_command && recording->now_ns < TK_SECOND;
}

bool tk_predates_recording(const struct tk_recording *recording, pid_t pid)
{
	struct tk_task task;
	return !recording->runs_command && tk_task_read(pid, pid, &task) &&
	       is_older(recording, &task);
}

void tk_discover_command(struct tk_recording *recording, struct tk_recorded_process *process)
{
	struct tk_message message;
	if (tk_read_command(process->pid, &message))
		tk_process_set_command(recording, process, message.command);
}

struct tk_recorded_process *tk_discover_running_process(struct tk_recording *recording, pid_t pid)
{
	struct tk_task task = {0};
	tk_task_read(pid, pid, &task);
	struct tk_recorded_process *process =
		tk_process_begin(recording, pid, task.parent, recording->now_ns);
	tk_process_set_command(recording, process, task.name);
	tk_discover_command(recording, process);
	process->is_older = true;
	process->cpu.origin_ns = process->cpu.clock_ns = tk_read_process_clock(pid);
	process->children_origin_ns = tk_has_children(pid) ? -1 : task.children_cpu_ns;
	return process;
}

// The latest that a thread can have started.
static int64_t birth_ns(const struct tk_recording *recording, const struct tk_schedstat *counts)
{
	int64_t age_ns = (int64_t)(counts->running_ns + counts->ready_ns) / TK_US * TK_US;
	return TK_MAX(tk_recording_elapsed_ns(recording) - age_ns, 0);
}

struct tk_recorded_process *tk_discover_process(struct tk_recording *recording, pid_t pid,
						const struct tk_task *task)
{
	struct tk_schedstat counts = tk_read_schedstat(pid);
	struct tk_recorded_process *process =
		tk_process_begin(recording, pid, task->parent == getpid() ? 0 : task->parent,
				 birth_ns(recording, &counts));
	tk_process_set_command(recording, process, task->name);
	process->stale_command = true;
	tk_discover_threads(recording, process);
	return process;
}

struct tk_recorded_thread *tk_discover_thread(struct tk_recording *recording,
					      struct tk_recorded_process *process, pid_t tid,
					      bool has_past)
{
	struct tk_task task;
	if (!tk_task_read(process->pid, tid, &task) || task.ending)
		return NULL;
	struct tk_schedstat counts = tk_read_schedstat(tid);
	tk_recording_read_clock(recording);
	int64_t process_start_ns = tk_process_start_ns(recording, process);
	has_past |= process->is_older &&
		    (process->method == TK_METHOD_UNDECIDED || is_older(recording, &task));

	// It counts as named if its name is not its main thread's.
	const struct tk_recorded_thread *main = tk_thread_find(process, process->pid);
	struct tk_thread_start start = {
		.tid = tid,
		.name = main ? tk_thread_name(recording, main) : task.name,
		.time_ns = has_past ? recording->now_ns
				    : TK_MAX(birth_ns(recording, &counts), process_start_ns),
		.cpu_origin_ns = has_past ? (int64_t)counts.running_ns : 0,
	};
	struct tk_recorded_thread *thread = tk_thread_begin(recording, process, start);
	tk_thread_rename(recording, thread, task.name, false);
	thread->cpu.switches.cpu_ns = tk_thread_note_cpu(recording, thread, counts.running_ns);
	process->has_unsampled_threads = true;
	return thread;
}

void tk_discover_listed_threads(struct tk_recording *recording, struct tk_recorded_process *process,
				const pid_t *tids, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!tk_thread_find(process, tids[i]) &&
		    tk_map_get(&process->ended_tids, (uint64_t)tids[i]) == TK_NONE)
			tk_discover_thread(recording, process, tids[i], false);
}

void tk_discover_threads(struct tk_recording *recording, struct tk_recorded_process *process)
{
	tk_id_list listed = {0};
	tk_list_threads(process->pid, &listed);
	tk_discover_listed_threads(recording, process, listed.items, listed.count);
	free(listed.items);
}

void tk_end_vanished_thread(struct tk_recording *recording, struct tk_recorded_thread *thread,
			    int64_t time_ns)
{
	// If it was running when last seen, the time since may have been on a CPU or off it.
	tk_thread_end(recording, thread, TK_MIN(time_ns, tk_offcpu_known_until_ns(thread)));
}

bool tk_main_thread_has_ended(const struct tk_recorded_process *process, int64_t time_ns)
{
	const struct tk_recorded_thread *main = tk_thread_find(process, process->pid);
	int64_t exit_ns = process->task_records.main_exit_ns, last_seen_ns;
	return !main || tk_offcpu_has_gone(main, &last_seen_ns) ||
	       (exit_ns > main->start_ns && exit_ns <= time_ns);
}

void tk_discover_name(struct tk_recording *recording, struct tk_recorded_thread *thread)
{
	char name[TK_COMM_BYTES + 1];
	if (tk_read_thread_name(thread->process->pid, thread->tid, name))
		tk_thread_rename(recording, thread, name, false);
}
