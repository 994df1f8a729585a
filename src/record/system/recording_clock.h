// Puts times on the profile's clock, which counts whole microseconds from the recording's start.
#pragma once

#include "process/clock.h"
#include "record/model/recording.h"

// The time right now.
TK_INLINE int64_t tk_recording_elapsed_ns(const struct tk_recording *recording)
{
	return (tk_monotonic_ns() - recording->origin_ns) / TK_US * TK_US;
}

// Brings `now_ns` up to date.
TK_INLINE void tk_recording_read_clock(struct tk_recording *recording)
{
	recording->now_ns = tk_recording_elapsed_ns(recording);
}

// Converts a time from a process or the kernel. The result is not in the future.
TK_INLINE int64_t tk_recording_time(const struct tk_recording *recording, uint64_t monotonic_ns)
{
	if (monotonic_ns < (uint64_t)recording->origin_ns)
		return 0;
	uint64_t time_ns = monotonic_ns - (uint64_t)recording->origin_ns;
	if (time_ns > (uint64_t)recording->now_ns)
		time_ns = TK_MIN(time_ns, (uint64_t)tk_recording_elapsed_ns(recording));
	return (int64_t)time_ns / TK_US * TK_US;
}
