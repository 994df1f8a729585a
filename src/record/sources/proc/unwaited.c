// Reads the signs of children that nobody waits for from /proc/PID/stat.
#include "record/sources/proc/unwaited.h"

#include "process/tasks.h"
#include "record/model/events.h"
#include "record/model/tasks.h"

static void note(struct tk_recording *recording, const struct tk_recorded_process *parent)
{
	TK_REPORT_LOSS(recording, .perhaps_processes = true);
	tk_warn_of_process(
		recording, parent,
		"may have children that are missing, with their CPU time: it ignores "
		"SIGCHLD or sets SA_NOCLDWAIT, so the kernel keeps no total for them, and "
		"without perf events short ones go unseen");
}

// /proc does not show SA_NOCLDWAIT, but a child that has vanished without adding to its parent's
// counts was not waited for.
static void check_parent(struct tk_recording *recording, struct tk_recorded_process *child)
{
	const struct tk_recorded_process *parent =
		tk_process_find(recording, tk_process_parent_pid(recording, child));
	bool had_vanished = tk_thread_is_gone(child->pid, child->pid);
	struct tk_task task;
	if (!parent || !tk_task_read(parent->pid, parent->pid, &task))
		return;
	if (!tk_thread_is_gone(child->pid, child->pid))
		child->siblings_faults = task.children_faults;
	bool is_uncounted = had_vanished && !task.ending && task.faults &&
			    task.children_faults == child->siblings_faults;
	if (child->gone && (task.ignores_children || is_uncounted))
		note(recording, parent);
}

void tk_check_for_unwaited(struct tk_recording *recording, struct tk_recorded_process *process)
{
	if (recording->task_records || recording->paused || process->method == TK_METHOD_AGENT ||
	    process->method == TK_METHOD_PERF)
		return;
	// One that is undecided may yet get an agent, and so would its children.
	struct tk_task task;
	if (process->method != TK_METHOD_UNDECIDED &&
	    tk_task_read(process->pid, process->pid, &task) && task.ignores_children)
		note(recording, process);
	check_parent(recording, process);
}
