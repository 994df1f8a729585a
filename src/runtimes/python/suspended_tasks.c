// Picks tasks by reservoir sampling, and reads each twice.
#include "runtimes/python/suspended_tasks.h"

#include <string.h>

#include "base/hash.h"
#include "runtimes/python/asyncio.h"

enum {
	MOST_TASKS = 128,
	MOST_FRAMES = 256,
};

struct reservoir {
	uint64_t tasks[MOST_TASKS];
	uint64_t seen;
	uint64_t random;
};

TK_SIGSAFE static bool offer(void *context, uint64_t task)
{
	struct reservoir *reservoir = context;
	uint64_t seen = reservoir->seen++;
	uint64_t slot =
		seen < MOST_TASKS ? seen : tk_hash_add(reservoir->random, seen) % (seen + 1);
	if (slot < MOST_TASKS)
		reservoir->tasks[slot] = task;
	return true;
}

TK_SIGSAFE void tk_python_sample_tasks(struct tk_runtime *runtime, uint64_t random,
				       tk_task_visitor *visit, void *context)
{
	const struct tk_python_reader reader = {(struct tk_python *)runtime, runtime->memory};
	struct reservoir reservoir = {.random = random};
	tk_python_list_tasks(&reader, offer, &reservoir);
	uint64_t picked = TK_MIN(reservoir.seen, (uint64_t)MOST_TASKS);
	runtime->memory->forget(runtime->memory);
	// One task's second reading leaves in the cache the code objects for the next one's first.
	for (uint64_t i = 0; i < picked; i++) {
		uint64_t first[MOST_FRAMES], second[MOST_FRAMES], task = reservoir.tasks[i];
		uint32_t count = tk_python_suspended_task(&reader, task, first, MOST_FRAMES);
		if (!count)
			continue;
		runtime->memory->forget(runtime->memory);
		if (tk_python_suspended_task(&reader, task, second, MOST_FRAMES) != count ||
		    memcmp(first, second, count * sizeof *first) != 0) {
			first[0] = tk_managed_key(TK_NAME_TORN, 0, 0);
			count = 1;
		}
		visit(context, first, count, (double)reservoir.seen / (double)picked);
	}
}
