// Samples the asyncio tasks that are suspended, from outside their process, while it runs.
#pragma once

#include "runtimes/runtime.h"

// See `sample_tasks` in tk_runtime_kind.
void tk_python_sample_tasks(struct tk_runtime *runtime, uint64_t random, tk_task_visitor *visit,
			    void *context);
