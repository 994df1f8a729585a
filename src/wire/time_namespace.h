// Times in rings and messages are CLOCK_MONOTONIC as the initial time namespace reads it, which is
// also what the kernel puts in perf records.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// How far CLOCK_MONOTONIC is ahead of that clock in this process's namespace. False, leaving `out`
// alone, if /proc does not tell. Allocates nothing.
bool tk_time_namespace_offset(int64_t *out);
