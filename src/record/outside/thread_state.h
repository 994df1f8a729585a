// What is kept of each thread that is followed from outside. Zeroed, it is ready.
#pragma once

#include <stdint.h>

struct tk_outside_thread {
	// A thread born while its creator was being attached to may have two sources of perf
	// records. Only the later one counts.
	uint64_t source;
	// Its CPU time, as of its last context switch or sample. Under ptrace, as last seen.
	int64_t cpu_ns;
	int64_t running_since_ns; // CLOCK_MONOTONIC of that, or 0 if it is off the CPU.
	// The least that it has been ready: from its birth, and after each time that it was
	// preempted.
	int64_t ready_ns;
	int64_t ready_since_ns; // 0 unless it is so now.
	int64_t checked_ns; // When `cpu_ns` was last compared with its clock, or seen to change.
};
