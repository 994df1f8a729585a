// Walks the registers and the piece of stack that the kernel copied for a sample.
#pragma once

#include "process/stack.h"

// Sets `frames`, `whole` and `guessed`. `tid` is 0 for a sample from a file. `snapshot` may be
// NULL.
void tk_copied_stack_walk(const struct tk_perf_sample *sample, struct tk_address_space *space,
			  pid_t tid, const struct tk_runtime_snapshot *snapshot,
			  struct tk_remote_stack *out);
