// For the programs that tests record: work that is measured in CPU time, so load does not change
// it.
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

// A function that keeps its own frame and name. End it with STAY, or its last call may be a jump.
#ifdef __clang__
#define FRAME __attribute__((noinline))
#else
#define FRAME __attribute__((noipa))
#endif
#define STAY __asm__ volatile("" ::: "memory")

#define REQUIRE(condition)                                                              \
	do {                                                                            \
		if (!(condition)) {                                                     \
			fprintf(stderr, "%s:%d: failed: %s (%m)\n", __FILE__, __LINE__, \
				#condition);                                            \
			_Exit(99);                                                      \
		}                                                                       \
	} while (0)

static inline double clock_ms(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static inline double cpu_ms(void)
{
	return clock_ms(CLOCK_THREAD_CPUTIME_ID);
}

// Some tens of microseconds, in the caller's own code.
static inline __attribute__((always_inline)) void spin_briefly(void)
{
	uint64_t state = 1;
	for (int i = 0; i < 40000; i++) {
		state = state * 3 + 1;
		__asm__ volatile("" : "+r"(state));
	}
}

// Repeats `step` until it has used `ms` of CPU time, and gives how much it did use. Reading the CPU
// clock lets the scheduler switch threads between ticks, so that is done seldom.
#define FOR_CPU_MS(ms, step)                                                      \
	({                                                                        \
		double start_ms = cpu_ms(), used_ms = 0;                          \
		while (used_ms < (ms)) {                                          \
			double end_ms = clock_ms(CLOCK_MONOTONIC) + (ms)-used_ms; \
			do                                                        \
				step;                                             \
			while (clock_ms(CLOCK_MONOTONIC) < end_ms);               \
			used_ms = cpu_ms() - start_ms;                            \
		}                                                                 \
		used_ms;                                                          \
	})

static inline __attribute__((always_inline)) double spin(double ms)
{
	return FOR_CPU_MS(ms, spin_briefly());
}
