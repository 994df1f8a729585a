// The POSIX timer on each thread's CPU clock, which the kernel checks at every tick.
//
// It sends the signal that glibc keeps for making set*id calls in all threads. libc's functions let
// no program block, handle or wait for that one, so the program's own signals, SIGPROF too, stay
// its own.
#pragma once

#include "agent/session/thread.h"
#include "agent/system/cpu.h"

enum {
	TK_TICK_SIGNAL = 33,
};

// A tick's value is this, plus the index of its thread's state.
#define TK_TICK_COOKIE (UINT64_C(0x746f6b6179) << 24)

TK_INLINE bool tk_tick_is_sample(const siginfo_t *info)
{
	return info->si_code == SI_TIMER &&
	       (uintptr_t)info->si_ptr - TK_TICK_COOKIE < TK_MAX_THREADS;
}

// A session starts with none, also in a child of fork.
void tk_tick_forget_timers(void);

bool tk_tick_start(struct tk_agent_thread *thread);
// Returns whether the thread had a timer.
bool tk_tick_stop(struct tk_agent_thread *thread);
