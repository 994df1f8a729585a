// Another process's memory, for a reader that reads much the same places again and again. Each
// `forget` fetches all that was read since the last one anew, in a single system call.
#pragma once

#include <sys/types.h>

#include "runtimes/runtime.h"

struct tk_process_memory *tk_batched_memory_create(void);
void tk_batched_memory_destroy(struct tk_process_memory *memory);

// Chooses the thread whose process is read. Call `forget` after it.
void tk_batched_memory_set_task(struct tk_process_memory *memory, pid_t task);
