// Walks the registers and the piece of stack that the kernel copied for a sample.
#pragma once

#include "process/code_map.h"
#include "process/stack.h"
#include "record/outside/perf_rings.h"

struct tk_perf_sample {
	// Addresses, innermost first. The kernel finds the user's by frame pointers alone.
	struct tk_cursor kernel_chain;
	struct tk_cursor user_chain;
	uint64_t abi; // One of PERF_SAMPLE_REGS_ABI_*.
	struct tk_regs regs;
	struct tk_window stack;
};

void tk_perf_sample_parse(const struct tk_perf_record *record, struct tk_perf_sample *out);

// Sets `frames`, `whole` and `guessed`.
void tk_copied_stack_walk(const struct tk_perf_sample *sample, struct tk_code_map *code, pid_t tid,
			  struct tk_remote_stack *out);
