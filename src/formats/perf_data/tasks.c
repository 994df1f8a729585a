// Follows forks, execs, renames and exits through perf.data.
#include "formats/perf_data/tasks.h"

enum {
	// A task is sampled for a moment after the record of its exit, so its mappings outlive
	// that.
	EXITED_KEPT = 256,
	MAX_MAPPINGS = 2000000,
	// All forks together may copy this many mappings, and so many more for each process.
	FREE_FORKED_MAPPINGS = 10000000,
	FORKED_MAPPINGS_EACH = 100,
};

void tk_perfdata_tasks_release(struct tk_perfdata_tasks *tasks)
{
	for (size_t i = 0; i < tasks->processes.count; i++) {
		tk_address_space_destroy(tasks->processes.items[i]->space);
		free(tasks->processes.items[i]);
	}
	for (size_t i = 0; i < tasks->threads.count; i++)
		free(tasks->threads.items[i]);
	for (size_t i = 0; i < tasks->jits.count; i++)
		tk_perfdata_jit_destroy(tasks->jits.items[i]);
	free(tasks->processes.items);
	free(tasks->threads.items);
	free(tasks->exited.items);
	free(tasks->jits.items);
	tk_map_release(&tasks->by_pid);
	tk_map_release(&tasks->by_tid);
}

static void give_jit(struct tk_perfdata_tasks *tasks, struct tk_perfdata_process *process,
		     struct tk_perfdata_jit *parent)
{
	process->jit = tk_perfdata_jit_create(process->pid, parent);
	TK_PUSH(tasks->jits, process->jit);
}

// With `parent`, it starts as a copy of that.
static struct tk_perfdata_process *add_process(struct tk_perfdata_tasks *tasks, pid_t pid,
					       const struct tk_perfdata_process *parent)
{
	struct tk_perfdata_process *process = TK_NEW(struct tk_perfdata_process, 1);
	*process = (struct tk_perfdata_process){
		.pid = pid,
		.row = TK_NONE,
		.end_ns = TK_NO_TIME,
		.space = parent ? tk_address_space_fork(parent->space)
				: tk_address_space_create_offline(tasks->binaries, tasks->offline),
	};
	tasks->mappings += tk_address_space_count(process->space);
	tasks->forked_mappings += tk_address_space_count(process->space);
	give_jit(tasks, process, parent ? parent->jit : NULL);
	*tk_map_slot(&tasks->by_pid, (uint64_t)pid) = (uint32_t)tasks->processes.count;
	TK_PUSH(tasks->processes, process);
	return process;
}

struct tk_perfdata_process *tk_perfdata_process(struct tk_perfdata_tasks *tasks, pid_t pid)
{
	uint32_t index = tk_map_get(&tasks->by_pid, (uint64_t)pid);
	return index == TK_NONE ? add_process(tasks, pid, NULL) : tasks->processes.items[index];
}

static struct tk_perfdata_thread *add_thread(struct tk_perfdata_tasks *tasks,
					     struct tk_perfdata_process *process, pid_t tid)
{
	struct tk_perfdata_thread *thread = TK_NEW(struct tk_perfdata_thread, 1);
	*thread = (struct tk_perfdata_thread){
		.process = process,
		.tid = tid,
		.index = (uint32_t)tasks->threads.count,
		.row = TK_NONE,
		.name = tid ? process->name : tk_intern(tasks->profile, "swapper"),
		.end_ns = TK_NO_TIME,
	};
	process->live_threads++;
	process->end_ns = TK_NO_TIME;
	*tk_map_slot(&tasks->by_tid, (uint64_t)tid) = thread->index;
	TK_PUSH(tasks->threads, thread);
	return thread;
}

struct tk_perfdata_thread *tk_perfdata_find_thread(const struct tk_perfdata_tasks *tasks, pid_t tid)
{
	uint32_t index = tk_map_get(&tasks->by_tid, (uint64_t)tid);
	return index == TK_NONE ? NULL : tasks->threads.items[index];
}

struct tk_perfdata_thread *tk_perfdata_thread(struct tk_perfdata_tasks *tasks, pid_t pid, pid_t tid)
{
	struct tk_perfdata_thread *thread = tk_perfdata_find_thread(tasks, tid);
	// The kernel gives -1 for the ids of a task that has been reaped.
	if (thread && (thread->process->pid == pid || pid == -1 || tid == -1))
		return thread;
	return add_thread(tasks, tk_perfdata_process(tasks, pid), tid);
}

struct tk_thread *tk_perfdata_thread_row(struct tk_perfdata_tasks *tasks,
					 struct tk_perfdata_thread *thread)
{
	struct tk_profile *profile = tasks->profile;
	struct tk_perfdata_process *process = thread->process;
	if (process->row == TK_NONE)
		process->row = tk_profile_add_process(profile, process->pid, "");
	if (thread->row == TK_NONE)
		thread->row = tk_profile_add_thread(profile, process->row, thread->tid, "");
	return &profile->threads.items[thread->row];
}

static void clear_mappings(struct tk_perfdata_tasks *tasks, struct tk_perfdata_process *process)
{
	tasks->mappings -= tk_address_space_count(process->space);
	tk_address_space_clear(process->space);
}

static struct tokay_error *check_limits(const struct tk_perfdata_tasks *tasks)
{
	if (tasks->mappings > MAX_MAPPINGS)
		return tk_error("the processes have more mappings at once than the limit of %d",
				MAX_MAPPINGS);
	if (tasks->forked_mappings >
	    FREE_FORKED_MAPPINGS + FORKED_MAPPINGS_EACH * tasks->processes.count)
		return tk_error(
			"forks copy more mappings than the limit of %d, and %d for each process",
			FREE_FORKED_MAPPINGS, FORKED_MAPPINGS_EACH);
	return NULL;
}

struct tokay_error *tk_perfdata_add_mapping(struct tk_perfdata_tasks *tasks, pid_t pid,
					    const struct tk_mapping *mapping)
{
	struct tk_address_space *space = tk_perfdata_process(tasks, pid)->space;
	tasks->mappings -= tk_address_space_count(space);
	tk_address_space_add(space, mapping);
	tasks->mappings += tk_address_space_count(space);
	return check_limits(tasks);
}

static struct tokay_error *read_comm(struct tk_perfdata_tasks *tasks,
				     const struct tk_perf_record *record)
{
	struct tk_perf_comm comm;
	if (!tk_perf_comm_parse(record, &comm))
		return tk_error("the record of a thread's name is too short");
	struct tk_perfdata_thread *thread = tk_perfdata_thread(tasks, comm.pid, comm.tid);
	struct tk_perfdata_process *process = thread->process;
	thread->name = tk_intern(tasks->profile, comm.name);
	if (comm.tid == comm.pid)
		process->name = thread->name;
	thread->named = thread->name.i != process->name.i;
	if (!tk_perf_record_is_exec(record))
		return NULL;
	// If another thread called exec, it has taken the id of the main one, which has exited.
	process->live_threads = 1;
	process->end_ns = thread->end_ns = TK_NO_TIME;
	// The old mappings stay until new ones replace them: samples in the rest of the call still
	// have the old program's frames.
	give_jit(tasks, process, NULL);
	return NULL;
}

// perf makes up a fork for each task that is older than the recording. It has no time.
static void read_fork(struct tk_perfdata_tasks *tasks, const struct tk_perf_record *record,
		      const struct tk_perf_task *task)
{
	bool made_up = record->misc & PERF_RECORD_MISC_FORK_EXEC;
	const struct tk_perfdata_thread *parent = tk_perfdata_find_thread(tasks, task->parent_tid);
	const struct tk_perfdata_thread *known = tk_perfdata_find_thread(tasks, task->tid);
	if (known && known->end_ns == TK_NO_TIME && known->process->pid == task->pid &&
	    (made_up || !record->time_ns))
		return;
	int64_t start_ns = made_up ? 0 : (int64_t)record->time_ns;
	struct tk_perfdata_process *process;
	if (task->pid == task->parent_pid || task->pid != task->tid) {
		process = tk_perfdata_process(tasks, task->pid);
	} else {
		process =
			add_process(tasks, task->pid,
				    made_up ? NULL : tk_perfdata_process(tasks, task->parent_pid));
		process->parent_pid = task->parent_pid;
		process->name = parent ? parent->name : process->name;
		process->start_ns = start_ns;
	}
	struct tk_perfdata_thread *thread = add_thread(tasks, process, task->tid);
	thread->name = parent ? parent->name : thread->name;
	thread->start_ns = start_ns;
}

static void read_exit(struct tk_perfdata_tasks *tasks, const struct tk_perf_record *record,
		      const struct tk_perf_task *task)
{
	struct tk_perfdata_thread *thread = tk_perfdata_find_thread(tasks, task->tid);
	if (!thread || thread->end_ns != TK_NO_TIME || !record->time_ns)
		return;
	struct tk_perfdata_process *process = thread->process;
	thread->end_ns = (int64_t)record->time_ns;
	process->live_threads -= process->live_threads > 0;
	// Its main thread may be one that no record has told of.
	const struct tk_perfdata_thread *main = tk_perfdata_find_thread(tasks, process->pid);
	if (process->live_threads || !main || main->end_ns == TK_NO_TIME)
		return;
	process->end_ns = thread->end_ns;
	TK_PUSH(tasks->exited, process);
	if (tasks->exited.count <= EXITED_KEPT)
		return;
	struct tk_perfdata_process *old =
		tasks->exited.items[tasks->exited.count - 1 - EXITED_KEPT];
	if (!old->live_threads)
		clear_mappings(tasks, old);
}

struct tokay_error *tk_perfdata_read_task(struct tk_perfdata_tasks *tasks,
					  const struct tk_perf_record *record)
{
	if (record->type == PERF_RECORD_COMM)
		return read_comm(tasks, record);
	struct tk_perf_task task;
	if (!tk_perf_task_parse(record, &task))
		return tk_error("the record of a fork or an exit is too short");
	(record->type == PERF_RECORD_FORK ? read_fork : read_exit)(tasks, record, &task);
	return check_limits(tasks);
}

void tk_perfdata_tasks_finish(struct tk_perfdata_tasks *tasks)
{
	struct tk_profile *profile = tasks->profile;
	for (size_t i = 0; i < tasks->threads.count; i++) {
		const struct tk_perfdata_thread *thread = tasks->threads.items[i];
		const struct tk_perfdata_process *process = thread->process;
		if (thread->row == TK_NONE)
			continue;
		struct tk_thread *row = &profile->threads.items[thread->row];
		row->name = thread->name.i ? thread->name : tk_intern(profile, "Program");
		row->named = thread->named;
		row->main = thread->tid == process->pid && thread->tid > 0;
		row->start_ns = thread->start_ns;
		row->end_ns = thread->end_ns;
		struct tk_process *process_row = &profile->processes.items[process->row];
		process_row->name = process->name.i ? process->name : row->name;
		process_row->parent_pid = process->parent_pid;
		process_row->start_ns = process->start_ns;
		process_row->end_ns = process->end_ns;
	}
}
