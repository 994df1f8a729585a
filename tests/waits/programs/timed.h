// Lets a program measure its own waits, as the time that it spends neither running nor ready.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include "support/work.h"

static inline double wall_ms(void)
{
	return clock_ms(CLOCK_MONOTONIC);
}

static inline double ready_ms(void)
{
	static __thread int fd = -1;
	if (fd < 0)
		fd = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
	char line[80] = "", *at;
	REQUIRE(pread(fd, line, sizeof line - 1, 0) > 0);
	strtoull(line, &at, 10);
	return (double)strtoull(at, NULL, 10) / 1e6;
}

// A clock that runs only while the calling thread sleeps.
static inline double asleep_ms(void)
{
	for (;;) {
		double before_ms = ready_ms(), away_ms = wall_ms() - cpu_ms();
		if (ready_ms() == before_ms)
			return away_ms - before_ms;
	}
}

#define TIMED(total_ms, ...)                               \
	do {                                               \
		double timed_from_ms = asleep_ms();        \
		__VA_ARGS__;                               \
		(total_ms) += asleep_ms() - timed_from_ms; \
	} while (0)
