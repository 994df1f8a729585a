// The POSIX timer on each thread's CPU clock, which the kernel checks at every tick.
//
// It sends the signal that glibc keeps for making set*id calls in all threads. libc lets no program
// block, handle or wait for that one, so the program's own signals, SIGPROF too, stay its own.
#pragma once

#include "agent/cpu.h"
#include "agent/thread.h"

enum {
	TK_TICK_SIGNAL = 33,
};

void tk_tick_install(void);

// glibc installs its own handler when the process first creates a thread. That one ignores ticks.
// This puts the agent's in front again, and costs nothing once it has.
void tk_tick_keep_handler(void);

// Stands in for rt_sigaction on that signal. The agent's handler stays, and calls the program's.
void tk_tick_set_program_action(const struct tk_kernel_action *wanted,
				struct tk_kernel_action *old);

bool tk_tick_start(struct tk_agent_thread *thread);
void tk_tick_stop(struct tk_agent_thread *thread);
