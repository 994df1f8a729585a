// The perf event that sends SIGTRAP to a thread each time it has run user code for one period.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// In si_perf_data, to tell tokay's traps from those of a program's own perf events.
#define TK_PERF_COOKIE UINT64_C(0x746f6b6179)

#define TK_TRAP_PERF 6 // Their si_code.

// Opens the event on the calling thread and those that it goes on to create. It starts disabled,
// and ends at exec. Returns its descriptor, or -1 with errno set.
int tk_perf_timer_open(uint64_t period_ns);
