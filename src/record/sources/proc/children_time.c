// Reads cutime and cstime from /proc/PID/stat.
#include "record/sources/proc/children_time.h"

#include "process/tasks.h"

void tk_read_children_time(struct tk_recording *recording)
{
	for (size_t i = 0; i < recording->processes.count; i++) {
		struct tk_recorded_process *process = recording->processes.items[i];
		// A process that has not run has reaped nothing.
		int64_t clock_ns = tk_read_process_clock(process->pid);
		struct tk_task task;
		if (process->children_origin_ns < 0 || clock_ns == process->children_read_at_ns ||
		    !tk_task_read(process->pid, process->pid, &task))
			continue;
		process->children_read_at_ns = clock_ns;
		process->children_ns = task.children_cpu_ns - process->children_origin_ns;
	}
}

int64_t tk_sum_children_time(const struct tk_recording *recording)
{
	int64_t sum_ns = recording->family.reaped_ns;
	for (size_t i = 0; i < recording->processes.count; i++)
		sum_ns += recording->processes.items[i]->children_ns;
	return sum_ns;
}
