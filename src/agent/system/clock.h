// The agent's clocks. They bypass libc, whose clock_gettime a program may replace with a fake.
#pragma once

#include <time.h>

#include "agent/system/confinement.h"

// The vDSO's clock_gettime, or a system call where there is no vDSO.
extern int (*tk_read_clock)(clockid_t clock, struct timespec *out);

void tk_clock_init(void);
// The program is about to disable the rdtsc instruction, which the vDSO uses.
void tk_clock_avoid_vdso(void);

// 0 if the clock cannot be read.
TK_INLINE uint64_t tk_clock_ns(clockid_t clock)
{
	struct timespec time = {0};
	// The vDSO leaves CPU clocks to the kernel.
	if (clock == CLOCK_MONOTONIC)
		tk_read_clock(clock, &time);
	else
		tk_syscall(SYS_clock_gettime, clock, &time);
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

// How far this process's CLOCK_MONOTONIC is ahead of the recording's: see wire/time_namespace.h.
extern int64_t tk_clock_offset_ns;

// Call it when the process may have entered another time namespace.
void tk_clock_read_namespace(void);

// A time that the program has read, as the recording counts it.
TK_INLINE uint64_t tk_time_of_program(uint64_t monotonic_ns)
{
	return monotonic_ns - (uint64_t)tk_clock_offset_ns;
}

TK_INLINE uint64_t tk_now_ns(void)
{
	return tk_time_of_program(tk_clock_ns(CLOCK_MONOTONIC));
}

// The kernel's name for the CPU clock of a thread of this process, and back.
TK_INLINE clockid_t tk_cpu_clock_of(pid_t tid)
{
	return (clockid_t)(~(unsigned)tid << 3 | 6);
}

TK_INLINE pid_t tk_tid_of_cpu_clock(clockid_t clock)
{
	return (pid_t)(~(unsigned)clock >> 3);
}
