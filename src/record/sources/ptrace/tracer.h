// The ptrace sampler: a thread that stops running threads, one at a time, to walk their stacks.
//
// A thread is traced only for the length of one sample, so its signals, its children and a debugger
// find it as usual, and it runs on if tokay is killed.
#pragma once

#include "process/stack.h"

struct tk_traced_thread {
	pid_t pid;
	pid_t tid;
};

struct tk_traced_sample {
	struct tk_traced_thread thread;
	int failure;      // Unless 0, why it cannot be traced; the rest is then unset.
	uint64_t time_ns; // CLOCK_MONOTONIC.
	uint64_t cpu_ns;  // Its CPU clock.
	int64_t since_ns; // The time since the tracer last tried it.
	bool native;
	bool whole;
	struct tk_runtime_findings findings;
	size_t first_frame;
	size_t frame_count;
};

struct tk_traces {
	TK_ARRAY(struct tk_traced_sample) samples;
	TK_ARRAY(uint64_t) frame_keys; // Innermost first.
};

// False under gVisor, whose waitid reports a thread that has been stopped as killed.
bool tk_tracer_can_stop_threads(void);

// NULL if no thread can be started.
struct tk_tracer *tk_tracer_create(int64_t period_ns);
void tk_tracer_destroy(struct tk_tracer *tracer);

// What the frame keys of its samples refer to.
struct tk_binaries *tk_tracer_binaries(const struct tk_tracer *tracer);

// Sets the threads to sample, in place of the last ones. Those of one process come together.
void tk_tracer_watch(struct tk_tracer *tracer, const struct tk_traced_thread *threads,
		     size_t count);

// What it has found since the last call. It lasts until the next.
const struct tk_traces *tk_tracer_take(struct tk_tracer *tracer);
