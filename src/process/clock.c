// Reads the monotonic clock without the offset of the recorder's time namespace.
#include "process/clock.h"

#include <pthread.h>

#include "wire/time_namespace.h"

static int64_t offset_ns;

static void read_offset(void)
{
	tk_time_namespace_offset(&offset_ns);
}

int64_t tk_monotonic_ns(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, read_offset);
	return tk_read_clock_ns(CLOCK_MONOTONIC) - offset_ns;
}

// The thread can lose its CPU between any two readings. So the other clock is read between two
// readings of the monotonic one, several times, and the closest pair counts.
int64_t tk_clock_at_ns(clockid_t clock, int64_t monotonic_ns)
{
	enum {
		TRIES = 8
	};
	int64_t closest_ns = INT64_MAX, ahead_ns = 0;
	for (int i = 0; i < TRIES; i++) {
		int64_t before_ns = tk_monotonic_ns();
		int64_t other_ns = tk_read_clock_ns(clock);
		int64_t apart_ns = tk_monotonic_ns() - before_ns;
		if (apart_ns < closest_ns) {
			closest_ns = apart_ns;
			ahead_ns = other_ns - (before_ns + apart_ns / 2);
		}
	}
	return monotonic_ns + ahead_ns;
}
