// Compares /proc's lists with the processes and threads that are recorded.
#include "record/sources/proc/scan.h"

#include "process/clock.h"
#include "record/model/tasks.h"
#include "record/sources/offcpu/offcpu.h"
#include "record/sources/proc/discovery.h"
#include "record/system/limits.h"

#define PERIOD_NS (10 * TK_MS)
// A full scan also checks what other sources should have reported.
#define FULL_PERIOD_NS TK_SECOND

enum {
	// With many threads or processes, scans are so rare that they cost a fiftieth of a CPU.
	BACK_OFF_FACTOR = 50,
	MOST_ENDED_TIDS = 1024,
};

// A process of the machine's.
struct listed_process {
	pid_t pid;
	pid_t parent; // 0 once it is known not to need following.
};

struct tk_proc_scan {
	TK_ARRAY(struct listed_process) processes; // By id.
	pid_t last_pids[2];                        // What tk_last_pid() was at the last two scans.
	int64_t due_ns;
	int64_t full_due_ns;
	bool has_new_threads; // Task records have told of some since the last scan.
	int loadavg_fd;       // -1 if there is none to spare.
	// Of the scan under way.
	int64_t listed_ns;
	int64_t cost_ns;
	bool has_new_ids;
	bool has_new_processes;
};

static void list_processes(struct tk_proc_scan *scan, bool excludes)
{
	tk_id_list ids = {0};
	tk_list_processes(&ids);
	// It is never empty, unless the recorder is out of descriptors.
	if (!ids.count)
		return;
	__typeof__(scan->processes) old = scan->processes;
	memset(&scan->processes, 0, sizeof scan->processes);
	for (size_t i = 0, at = 0; i < ids.count; i++) {
		pid_t pid = ids.items[i];
		while (at < old.count && old.items[at].pid < pid)
			at++;
		struct tk_task task;
		if (excludes)
			TK_PUSH(scan->processes, {pid});
		else if (at < old.count && old.items[at].pid == pid &&
			 (!old.items[at].parent || tk_id_listed(&ids, old.items[at].parent)))
			TK_PUSH(scan->processes, old.items[at]);
		else if (tk_task_read(pid, pid, &task))
			TK_PUSH(scan->processes, {pid, task.parent});
	}
	free(old.items);
	free(ids.items);
}

void tk_proc_scan_create(struct tk_recording *recording)
{
	recording->scan = TK_NEW(struct tk_proc_scan, 1);
	recording->scan->full_due_ns = FULL_PERIOD_NS;
	recording->scan->loadavg_fd = tk_spare_descriptors() ? tk_open_last_pid() : -1;
	list_processes(recording->scan, true);
}

void tk_proc_scan_destroy(struct tk_recording *recording)
{
	if (!recording->scan)
		return;
	tk_auto_close(&recording->scan->loadavg_fd);
	free(recording->scan->processes.items);
	free(TK_TAKE(recording->scan));
}

void tk_proc_scan_request(struct tk_recording *recording)
{
	recording->scan->due_ns = recording->scan->full_due_ns = 0;
}

void tk_proc_scan_note_thread(struct tk_recording *recording)
{
	recording->scan->has_new_threads = true;
}

static bool has_perf_records(const struct tk_recording *recording,
			     const struct tk_recorded_process *process)
{
	return process->method == TK_METHOD_PERF && !recording->paused &&
	       !process->has_unsampled_threads;
}

// Whether only /proc tells of its threads.
static bool is_polled(const struct tk_recording *recording,
		      const struct tk_recorded_process *process)
{
	return process->method != TK_METHOD_AGENT && !has_perf_records(recording, process);
}

// A process that has gained privileges has lost the events that it inherited.
static bool reports_children(const struct tk_recording *recording,
			     const struct tk_recorded_process *process)
{
	return has_perf_records(recording, process) ||
	       (recording->task_records && process->method != TK_METHOD_TOTALS);
}

// Its children can be tied to it only while it is still recorded.
static bool loses_parent(const struct tk_recording *recording)
{
	for (size_t i = 0; i < recording->processes.count; i++) {
		const struct tk_recorded_process *process = recording->processes.items[i];
		if (process->gone && !process->image && !reports_children(recording, process))
			return true;
	}
	return false;
}

// A task gets its id a moment before /proc lists it, so each new id is good for two scans.
static bool check_for_new_ids(struct tk_proc_scan *scan)
{
	pid_t last = tk_last_pid(scan->loadavg_fd);
	bool changed = !last || last != scan->last_pids[0];
	scan->last_pids[0] = scan->last_pids[1];
	scan->last_pids[1] = last;
	return changed;
}

bool tk_proc_scan_list(struct tk_recording *recording)
{
	struct tk_proc_scan *scan = recording->scan;
	if (recording->now_ns < scan->due_ns && !loses_parent(recording))
		return false;
	bool full = recording->now_ns >= scan->full_due_ns;
	if (full)
		scan->full_due_ns = recording->now_ns + FULL_PERIOD_NS;
	bool all_report = recording->processes.count, any_polled = false;
	for (size_t i = 0; i < recording->processes.count; i++) {
		const struct tk_recorded_process *process = recording->processes.items[i];
		all_report &= reports_children(recording, process);
		any_polled |= is_polled(recording, process) || process->has_unsampled_threads;
	}
	scan->has_new_ids =
		(!all_report && check_for_new_ids(scan)) || scan->has_new_threads || full;
	scan->has_new_threads = false;
	if (!scan->has_new_ids && !any_polled)
		return false;

	int64_t start_ns = tk_read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	for (size_t i = 0; i < recording->processes.count; i++) {
		struct tk_recorded_process *process = recording->processes.items[i];
		if (process->method == TK_METHOD_AGENT || !(full || is_polled(recording, process)))
			continue;
		tk_list_threads(process->pid, &process->listed_tids);
		if (process->method != TK_METHOD_PERF)
			tk_offcpu_read_process_clock(process);
	}
	scan->has_new_processes = full || (scan->has_new_ids && !all_report);
	if (scan->has_new_processes)
		list_processes(scan, false);
	scan->listed_ns = recording->now_ns;
	scan->cost_ns = tk_read_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
	return true;
}

// Forgets the threads that the agent has ended, once they have really gone.
static void prune_ended_tids(struct tk_recorded_process *process)
{
	TK_AUTO(map) struct tk_map old = process->ended_tids;
	process->ended_tids = (struct tk_map){0};
	for (size_t i = 0; i < old.entries.count; i++)
		if (tk_id_listed(&process->listed_tids, (pid_t)old.entries.items[i].key))
			*tk_map_slot(&process->ended_tids, old.entries.items[i].key) = 0;
}

static void apply_threads(struct tk_recording *recording, struct tk_recorded_process *process)
{
	tk_id_list *listed = &process->listed_tids;
	int64_t listed_ns = recording->scan->listed_ns;
	for (size_t at = process->threads.count; listed->count && at--;) {
		struct tk_recorded_thread *thread = process->threads.items[at];
		// The agent's record of its end may not have been read yet.
		if (thread->slot && process->method == TK_METHOD_AGENT)
			continue;
		// A listing can skip a thread while others exit.
		if (!tk_id_listed(listed, thread->tid) && thread->start_ns < listed_ns &&
		    tk_thread_is_gone(process->pid, thread->tid))
			tk_end_vanished_thread(recording, thread, listed_ns);
	}
	// A main thread that is not known has exited alone, or is for look_for_new_main().
	for (size_t i = 0; i < listed->count; i++)
		if (listed->items[i] != process->pid)
			tk_discover_listed_threads(recording, process, &listed->items[i], 1);
	listed->count = 0;
}

// The agent reports nearly every thread, so counting them is mostly enough. Its rings have just
// been read.
static void check_agents_threads(struct tk_recording *recording,
				 struct tk_recorded_process *process)
{
	if (!process->has_unsampled_threads &&
	    process->ended_tids.entries.count < MOST_ENDED_TIDS &&
	    (!recording->scan->has_new_ids ||
	     tk_count_threads(process->pid) == process->threads.count))
		return;
	// After an exec that is still to be reported, the threads are the next program's.
	if (process->pending_exec || process->task_records.exec_ns)
		return;
	tk_list_threads(process->pid, &process->listed_tids);
	if (process->listed_tids.count)
		prune_ended_tids(process);
	apply_threads(recording, process);
}

// A living thread under the id of a main thread that has gone is one that has called exec.
static void look_for_new_main(struct tk_recording *recording, struct tk_recorded_process *process)
{
	struct tk_recorded_thread *main = tk_thread_find(process, process->pid);
	struct tk_task task;
	int64_t last_seen_ns = 0;
	// Perf events tell of one that comes after the last has ended.
	bool may_be_new = main ? tk_offcpu_has_gone(main, &last_seen_ns)
			       : !has_perf_records(recording, process);
	if (!may_be_new || !tk_task_read(process->pid, process->pid, &task) || task.ending)
		return;
	if (main)
		tk_thread_end(recording, main, last_seen_ns);
	tk_discover_thread(recording, process, process->pid, true);
	process->exit_ns = TK_NO_TIME;
	process->stale_command = true;
}

// Without perf records, only a change of its name hints at the main thread's own exec.
static void look_for_exec(struct tk_recording *recording, struct tk_recorded_process *process)
{
	struct tk_recorded_thread *main = tk_thread_find(process, process->pid);
	char name[TK_COMM_BYTES + 1];
	if (!main || (process->method == TK_METHOD_PERF && !recording->paused) ||
	    !tk_read_thread_name(process->pid, process->pid, name) ||
	    !strcmp(name, tk_string(recording->profile, main->first_name)))
		return;
	tk_thread_rename(recording, main, name, true);
	main->entry = TK_NO_STACK;
	// The command has its arguments already, and until its exec /proc shows tokay's.
	process->stale_command = !process->is_command || process->method != TK_METHOD_UNDECIDED;
}

// The recorder's own children, if it runs a command, are that and the orphans that it has adopted.
static void add_children(struct tk_recording *recording)
{
	TK_AUTO(map) struct tk_map recorded = {0};
	for (size_t i = 0; i < recording->processes.count; i++)
		*tk_map_slot(&recorded, (uint64_t)recording->processes.items[i]->pid) = 0;
	struct tk_proc_scan *scan = recording->scan;
	pid_t adopter = recording->runs_command ? getpid() : -1;
	for (size_t i = 0; i < scan->processes.count; i++) {
		struct listed_process *listed = &scan->processes.items[i];
		if (listed->parent != adopter &&
		    tk_map_get(&recorded, (uint64_t)listed->parent) == TK_NONE)
			continue;
		pid_t parent = listed->parent;
		listed->parent = 0;
		struct tk_task task;
		if (tk_map_get(&recorded, (uint64_t)listed->pid) != TK_NONE ||
		    !tk_task_read(listed->pid, listed->pid, &task) ||
		    (task.ending && task.thread_count <= 1))
			continue;
		task.parent = parent;
		tk_discover_process(recording, listed->pid, &task);
		*tk_map_slot(&recorded, (uint64_t)listed->pid) = 0;
	}
}

void tk_proc_scan_apply(struct tk_recording *recording)
{
	struct tk_proc_scan *scan = recording->scan;
	int64_t start_ns = tk_read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	for (size_t i = 0; i < recording->processes.count; i++) {
		struct tk_recorded_process *process = recording->processes.items[i];
		if (process->method == TK_METHOD_AGENT && !process->gone)
			check_agents_threads(recording, process);
	}
	// What follows is paid for once for each new task, so it does not slow the scans down.
	scan->cost_ns += tk_read_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
	if (scan->full_due_ns)
		scan->due_ns =
			scan->listed_ns + TK_MAX(PERIOD_NS / 2, BACK_OFF_FACTOR * scan->cost_ns);

	for (size_t i = 0; i < recording->processes.count; i++) {
		struct tk_recorded_process *process = recording->processes.items[i];
		if (process->gone || process->method == TK_METHOD_AGENT ||
		    !process->listed_tids.count)
			continue;
		look_for_new_main(recording, process);
		look_for_exec(recording, process);
		apply_threads(recording, process);
	}
	if (scan->has_new_processes)
		add_children(recording);
}
