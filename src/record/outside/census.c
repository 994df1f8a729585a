// Compares /proc's lists with the processes and threads that are followed.
#include "record/outside/census.h"

#include <sys/prctl.h>

#include "process/clock.h"
#include "record/outside/followed.h"
#include "record/outside/outside.h"
#include "record/processes.h"
#include "record/threads.h"
#include "record/waits/waits.h"

#define CHECK_PERIOD_NS TK_SECOND // With perf events.
#define LEAST_PERIOD_NS (10 * TK_MS)
enum {
	// With many threads or processes, it is taken so rarely that it costs a fiftieth of a CPU.
	REST_FACTOR = 50
};

static void list_neighbours(struct tk_outside *outside, bool excludes)
{
	tk_id_list ids = {0};
	tk_list_processes(&ids);
	__typeof__(outside->neighbours) old = outside->neighbours;
	memset(&outside->neighbours, 0, sizeof outside->neighbours);
	for (size_t i = 0, at = 0; i < ids.count; i++) {
		pid_t pid = ids.items[i];
		while (at < old.count && old.items[at].pid < pid)
			at++;
		struct tk_task task;
		if (!excludes && at < old.count && old.items[at].pid == pid &&
		    (!old.items[at].parent || tk_id_listed(&ids, old.items[at].parent)))
			TK_PUSH(outside->neighbours, old.items[at]);
		else
			TK_PUSH(outside->neighbours,
				{pid,
				 !excludes && tk_task_read(pid, pid, &task) ? task.parent : 0});
	}
	free(old.items);
	free(ids.items);
}

void tk_census_exclude_present(struct tk_recording *recording)
{
	list_neighbours(recording->outside, true);
}

static bool is_followed(const struct tk_recorded_process *process)
{
	return process->followed && process->followed->method != TK_METHOD_AWAITS_EXEC;
}

static bool is_polled(const struct tk_recorded_process *process)
{
	return is_followed(process) && process->followed->method != TK_METHOD_PERF;
}

// Its children can be tied to it only while it is still recorded.
static bool loses_parent(const struct tk_recording *recording)
{
	for (size_t i = 0; i < recording->processes.count; i++) {
		const struct tk_recorded_process *process = recording->processes.items[i];
		if (process->gone && is_polled(process))
			return true;
	}
	return false;
}

bool tk_census_list(struct tk_recording *recording)
{
	struct tk_outside *outside = recording->outside;
	if (recording->now_ns < outside->census_due_ns && !loses_parent(recording))
		return false;
	int64_t start_ns = tk_read_clock_ns(CLOCK_THREAD_CPUTIME_ID), period_ns = 0;
	for (size_t i = 0; i < recording->processes.count; i++) {
		struct tk_recorded_process *process = recording->processes.items[i];
		if (!is_followed(process))
			continue;
		tk_list_threads(process->pid, &process->followed->listed);
		if (process->followed->method != TK_METHOD_PERF) {
			tk_followed_read_clock(process);
			period_ns = LEAST_PERIOD_NS;
			outside->has_polled = true;
		}
		period_ns = period_ns ? period_ns : CHECK_PERIOD_NS;
	}
	int adopts_orphans = 0;
	if (outside->has_polled && !prctl(PR_GET_CHILD_SUBREAPER, &adopts_orphans) &&
	    adopts_orphans)
		period_ns = LEAST_PERIOD_NS;
	if (!period_ns)
		return false;
	int64_t first_cost_ns = tk_read_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
	bool first = !outside->neighbours.count;
	list_neighbours(outside, false);
	int64_t cost_ns =
		first ? first_cost_ns : tk_read_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
	outside->listed_ns = recording->now_ns;
	outside->census_due_ns = recording->now_ns + TK_MAX(period_ns, REST_FACTOR * cost_ns);
	return true;
}

static void apply_threads(struct tk_recording *recording, struct tk_recorded_process *process)
{
	tk_id_list *listed = &process->followed->listed;
	int64_t listed_ns = recording->outside->listed_ns;
	for (size_t at = process->threads.count; listed->count && at--;) {
		struct tk_recorded_thread *thread = process->threads.items[at];
		struct tk_task task;
		// A listing can skip a thread while others exit.
		if (!tk_id_listed(listed, thread->tid) &&
		    tk_thread_row(recording, thread)->start_ns < listed_ns &&
		    !tk_task_read(process->pid, thread->tid, &task))
			tk_followed_end_thread(recording, thread, listed_ns);
	}
	for (size_t i = 0; i < listed->count; i++) {
		if (listed->items[i] == process->pid ||
		    tk_followed_thread(process, listed->items[i]))
			continue;
		struct tk_recorded_thread *thread =
			tk_followed_add_thread(recording, process, listed->items[i], false);
		if (thread)
			tk_followed_open_events(recording, thread);
	}
	listed->count = 0;
}

// A living thread under the id of a main thread that has gone is one that has called exec.
static void look_for_new_main(struct tk_recording *recording, struct tk_recorded_process *process)
{
	struct tk_recorded_thread *main = tk_followed_thread(process, process->pid);
	struct tk_task task;
	int64_t last_seen_ns = 0;
	// Perf events tell of one that comes after the last has ended.
	bool may_be_new = main ? tk_waits_has_gone(main, &last_seen_ns) : is_polled(process);
	if (!may_be_new || !tk_task_read(process->pid, process->pid, &task) || task.ending)
		return;
	if (main)
		tk_followed_end_thread(recording, main, last_seen_ns);
	tk_followed_add_thread(recording, process, process->pid, true);
	process->followed->stale_command = true;
}

// Without perf events, only a change of its name hints at the main thread's own exec.
static void look_for_exec(struct tk_recording *recording, struct tk_recorded_process *process)
{
	struct tk_recorded_thread *main = tk_followed_thread(process, process->pid);
	struct tk_task task;
	if (process->followed->method == TK_METHOD_PERF || !main ||
	    !tk_task_read(process->pid, process->pid, &task) ||
	    !strcmp(task.name, tk_string(recording->profile, main->first_name)))
		return;
	tk_thread_rename(recording, main, task.name, true);
	main->entry = TK_NO_STACK;
	process->followed->stale_command = true;
}

static bool is_new(pid_t pid, pid_t parent, struct tk_task *task)
{
	return tk_task_read(pid, pid, task) && !task->ending && task->parent == parent &&
	       !tk_has_agent(pid);
}

// The latest that it can have started.
static int64_t birth_ns(const struct tk_recording *recording, pid_t pid)
{
	struct tk_schedstat counts;
	tk_remote_schedstat(&(struct tk_remote_thread){pid, -1, -1}, &counts);
	int64_t age_ns = (int64_t)(counts.running_ns + counts.ready_ns) / TK_US * TK_US;
	return TK_MAX(recording->now_ns - age_ns, 0);
}

// False if it has become the recorder's orphan since the listing.
static bool add_child(struct tk_recording *recording, const struct tk_recorded_process *parent,
		      pid_t pid)
{
	struct tk_task task = {0};
	if (!is_new(pid, parent->pid, &task))
		return task.parent != getpid();
	struct tk_recorded_process *child = tk_followed_add_child(
		recording, parent, pid,
		TK_MAX(birth_ns(recording, pid), tk_process_row(recording, parent)->start_ns));
	child->followed->stale_command = true;
	tk_address_space_clear(child->followed->code);
	tk_followed_start(recording, child, false);
	return true;
}

// Under --wait-children, orphans become the recorder's, perhaps before they were seen. Its only
// other children are the command, and a copy of itself.
static void add_orphan(struct tk_recording *recording, pid_t pid)
{
	struct tk_task task;
	if (!recording->outside->has_polled || !is_new(pid, getpid(), &task) ||
	    tk_runs_own_program(pid))
		return;
	struct tk_recorded_process *orphan =
		tk_process_begin(recording, pid, 0, birth_ns(recording, pid));
	tk_process_set_command(recording, orphan, task.name);
	tk_followed_prepare(orphan, NULL);
	orphan->followed->stale_command = true;
	tk_followed_start(recording, orphan, false);
}

static void add_children(struct tk_recording *recording)
{
	TK_AUTO(map) struct tk_map recorded = {0};
	for (size_t i = 0; i < recording->processes.count; i++)
		*tk_map_slot(&recorded, (uint64_t)recording->processes.items[i]->pid) = (uint32_t)i;
	struct tk_outside *outside = recording->outside;
	for (size_t i = 0; i < outside->neighbours.count; i++) {
		struct tk_neighbour *neighbour = &outside->neighbours.items[i];
		uint32_t parent = tk_map_get(&recorded, (uint64_t)neighbour->parent);
		bool orphaned = neighbour->parent == getpid();
		if (!orphaned &&
		    (parent == UINT32_MAX || !is_followed(recording->processes.items[parent])))
			continue;
		neighbour->parent = 0;
		if (tk_map_get(&recorded, (uint64_t)neighbour->pid) != UINT32_MAX)
			continue;
		size_t count = recording->processes.count;
		if (orphaned ||
		    !add_child(recording, recording->processes.items[parent], neighbour->pid))
			add_orphan(recording, neighbour->pid);
		if (recording->processes.count == count)
			continue;
		*tk_map_slot(&recorded, (uint64_t)neighbour->pid) = (uint32_t)count;
		// It may have started children of its own since the listing.
		outside->census_due_ns =
			TK_MIN(outside->census_due_ns, recording->now_ns + LEAST_PERIOD_NS);
	}
}

void tk_census_apply(struct tk_recording *recording)
{
	for (size_t i = 0; i < recording->processes.count; i++) {
		struct tk_recorded_process *process = recording->processes.items[i];
		if (is_followed(process) && !process->gone) {
			look_for_new_main(recording, process);
			look_for_exec(recording, process);
			apply_threads(recording, process);
		}
	}
	add_children(recording);
}
