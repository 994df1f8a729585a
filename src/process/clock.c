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
