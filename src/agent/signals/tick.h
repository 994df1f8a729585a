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

bool tk_tick_start(struct tk_agent_thread *thread);
void tk_tick_stop(struct tk_agent_thread *thread);
