// The recorder's reading of the clocks.
#pragma once

#include <stdint.h>
#include <time.h>

#include "base/macros.h"

#define TK_US INT64_C(1000)
#define TK_MS INT64_C(1000000)
#define TK_SECOND INT64_C(1000000000)

TK_INLINE int64_t tk_timespec_ns(struct timespec time)
{
	return time.tv_sec * TK_SECOND + time.tv_nsec;
}

// CLOCK_MONOTONIC as the initial time namespace reads it. Perf records, rings and messages all use
// this clock.
int64_t tk_monotonic_ns(void);

// What a clock of wall time read when tk_monotonic_ns() read `monotonic_ns`, a short while ago.
int64_t tk_clock_at_ns(clockid_t clock, int64_t monotonic_ns);

TK_INLINE int64_t tk_read_clock_ns(clockid_t clock)
{
	struct timespec time = {0};
	clock_gettime(clock, &time);
	return tk_timespec_ns(time);
}
