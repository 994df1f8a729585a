// Sums each reading's tasks by stack, and paces the readings.
#include "record/sources/offcpu/suspended_tasks.h"

#include "base/hash.h"
#include "process/clock.h"
#include "record/model/events.h"
#include "record/names/remote_stacks.h"
#include "record/sources/offcpu/polled.h"

#define PERIOD_NS (8 * TK_MS) // The recorder's rounds are 10 ms apart, more or less.
#define PERIOD_WITHOUT_TASKS_NS (18 * TK_MS)

enum {
	TIME_DIVISOR = 50
};

struct sum {
	tk_stack_id stack;
	double tasks;
};

struct reading {
	struct tk_recording *recording;
	struct tk_recorded_process *process;
	TK_ARRAY(struct sum) sums;
	struct tk_map sum_of; // By stack.
};

static void add_task(void *context, const uint64_t *frame_keys, size_t count, double tasks)
{
	struct reading *reading = context;
	struct tk_remote_stacks *stacks = reading->recording->remote_stacks;
	stacks->last.frames.count = stacks->labels.count = 0;
	stacks->last.whole = true;
	for (size_t i = 0; i < count; i++)
		TK_PUSH(stacks->last.frames, {frame_keys[i]});
	tk_stack_id stack = tk_remote_stacks_intern(stacks, reading->recording, NULL,
						    reading->process, reading->recording->now_ns);
	uint32_t *index = tk_map_slot(&reading->sum_of, stack.i);
	if (*index == TK_NONE) {
		*index = (uint32_t)reading->sums.count;
		TK_PUSH(reading->sums, {stack});
	}
	// NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an index in the map is of a sum.
	reading->sums.items[*index].tasks += tasks;
}

// If no thread has been seen waiting, nothing has been read of the process yet.
static struct tk_runtime *open_runtime(struct tk_recording *recording,
				       struct tk_recorded_process *process)
{
	struct tk_polled_process *polled = process->polled;
	pid_t tid = process->threads.items[0]->tid;
	if (!polled->space)
		polled->space =
			tk_address_space_create(tk_remote_stacks_binaries(recording), process->pid);
	tk_address_space_begin_replay(polled->space, tid);
	struct tk_runtime *runtime = tk_address_space_runtime(polled->space, process->tasks.kind);
	if (runtime)
		return runtime;
	tk_address_space_read(polled->space, tid);
	tk_address_space_search_program(polled->space);
	return tk_address_space_runtime(polled->space, process->tasks.kind);
}

// Returns whether it has any.
static bool sample_process(struct tk_recording *recording, struct tk_recorded_process *process)
{
	const struct tk_runtime_kind *kind = process->tasks.kind;
	struct tk_runtime *runtime = open_runtime(recording, process);
	if (!runtime)
		return false;
	struct reading reading = {recording, process};
	kind->sample_tasks(runtime, tk_hash_u64((uint64_t)recording->now_ns), add_task, &reading);
	runtime->memory->forget(runtime->memory);

	int64_t start_ns = process->tasks.sampled_ns, end_ns = recording->now_ns;
	for (size_t i = 0; i < reading.sums.count; i++) {
		struct sum sum = reading.sums.items[i];
		struct tk_suspension suspension = {
			kind->tasks_thread_name, sum.stack, start_ns, end_ns,
			(int64_t)(sum.tasks * (double)(end_ns - start_ns))};
		tk_model_apply(recording,
			       &(struct tk_event){TK_EVENT_SUSPENSION, end_ns, .process = process,
						  .suspension = suspension});
	}
	free(reading.sums.items);
	tk_map_release(&reading.sum_of);
	return reading.sums.count;
}

void tk_sample_suspended_tasks(struct tk_recording *recording)
{
	int64_t sampled = 0;
	for (size_t i = 0; i < recording->processes.count; i++)
		sampled += recording->processes.items[i]->tasks.kind != NULL;
	for (size_t i = 0; sampled && i < recording->processes.count; i++) {
		struct tk_recorded_process *process = recording->processes.items[i];
		if (!process->tasks.kind || !process->polled || process->gone ||
		    !process->threads.count || recording->now_ns < process->tasks.due_ns)
			continue;
		int64_t began_ns = tk_read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
		bool is_first = !process->tasks.sampled_ns;
		bool has_tasks =
			!is_first && !recording->paused && sample_process(recording, process);
		int64_t cost_ns = tk_read_clock_ns(CLOCK_THREAD_CPUTIME_ID) - began_ns;
		process->tasks.sampled_ns = recording->now_ns;
		process->tasks.due_ns =
			recording->now_ns + TK_MAX(has_tasks ? PERIOD_NS : PERIOD_WITHOUT_TASKS_NS,
						   TIME_DIVISOR * sampled * cost_ns);
	}
}
