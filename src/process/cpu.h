// What the outside samplers need to know of one CPU. Each has a file cpu_NAME.c.
#pragma once

#include <sys/types.h>

#include "unwind/row.h"

// As `uname -m` prints it.
extern const char tk_cpu_name[];

// The registers to ask a perf event for, as its `sample_regs_user`.
uint64_t tk_perf_regs_mask(void);
// Reads a sample's registers, which are those of `mask`.
void tk_regs_from_perf(struct tk_cursor in, uint64_t mask, struct tk_regs *out);

// The row of a Go function that has moved its stack pointer by `frame_bytes`.
void tk_cpu_go_row(uint32_t frame_bytes, struct tk_row *out);

struct tk_stopped_thread {
	struct tk_regs regs;
	bool native;  // It is not running 32-bit code.
	bool waiting; // It is in a system call that waits, or in one that the stop has interrupted.
};

// Whether the next function can keep its word. If not, no thread may be stopped.
bool tk_cpu_can_undo_stops(void);

// Reads the registers of a thread that ptrace has stopped. If that made a system call fail with
// EINTR, the call is made again, unless a signal's handler runs first.
bool tk_cpu_inspect_stop(pid_t tid, struct tk_stopped_thread *out);
