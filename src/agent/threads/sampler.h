// Takes a sample of the interrupted thread. Runs in a signal handler, with every signal blocked.
#pragma once

#include <stdint.h>
#include <ucontext.h>

// The perf event has fired.
void tk_sample_trap(const ucontext_t *context);
// The POSIX timer has fired, `expiries` times over since it last did.
void tk_sample_tick(const ucontext_t *context, uint64_t expiries);
