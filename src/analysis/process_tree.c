// Finds each process's parent among a profile's processes.
#include "analysis/process_tree.h"

#include "base/map.h"

struct start {
	int64_t time_ns;
	uint32_t process;
};

static int compare_starts(const void *a, const void *b)
{
	const struct start *x = a, *y = b;
	if (x->time_ns != y->time_ns)
		return x->time_ns < y->time_ns ? -1 : 1;
	return (x->process > y->process) - (x->process < y->process);
}

uint32_t *tk_find_parent_processes(const struct tk_profile *profile)
{
	size_t count = profile->processes.count;
	TK_AUTO(free) struct start *starts = TK_NEW(struct start, count);
	for (uint32_t i = 0; i < count; i++)
		starts[i] = (struct start){profile->processes.items[i].start_ns, i};
	qsort(starts, count, sizeof *starts, compare_starts);

	uint32_t *parents = TK_NEW(uint32_t, count);
	TK_AUTO(map) struct tk_map with_pid = {0};
	for (size_t i = 0; i < count; i++) {
		uint32_t index = starts[i].process;
		const struct tk_process *process = &profile->processes.items[index];
		parents[index] = process->parent_pid
					 ? tk_map_get(&with_pid, (uint64_t)process->parent_pid)
					 : TK_NONE;
		*tk_map_slot(&with_pid, (uint64_t)process->pid) = index;
	}
	return parents;
}
