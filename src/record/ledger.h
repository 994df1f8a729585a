// Decides how much CPU time each of a thread's samples stands for, so that together they add up to
// its CPU clock. What no sample can fairly claim is left over, to be shown as "(unsampled)".
//
// A perf sample stands for one period of user time. A tick stands for one tick of the kernel's,
// which is right on average; its claim is then fitted to the time that is really unaccounted for.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	TK_LEDGER_RECENT_TICKS = 8,
};

// Set the first two, and zero the rest. CPU times count from the start of the recording of it.
struct tk_ledger {
	int64_t period_ns; // Of the perf event.
	int64_t tick_ns;   // The time between two ticks' samples in a thread that never waits.

	int64_t cpu_ns;     // The latest reading of the CPU clock.
	int64_t charged_ns; // What samples, and "(unsampled)", have been given.
	// What was owed after each of the last few ticks, since the last that got a charge.
	int64_t owed_before[TK_LEDGER_RECENT_TICKS];
	uint32_t ticks;
};

// These return the time to charge, which may be 0.
int64_t tk_ledger_perf_sample(struct tk_ledger *ledger, uint32_t periods);
// A tick in the kernel, which the perf event cannot see.
int64_t tk_ledger_kernel_tick(struct tk_ledger *ledger, int64_t cpu_ns);
// A tick where there is no perf event. `stayed_awake` says that the thread has not slept lately,
// and matters only if the ledger is behind.
int64_t tk_ledger_lone_tick(struct tk_ledger *ledger, int64_t cpu_ns, bool stayed_awake);
// A sample from outside, which stands for at most `most_ns`, when the clock read `cpu_ns`.
int64_t tk_ledger_claim(struct tk_ledger *ledger, int64_t cpu_ns, int64_t most_ns);

// Whether more is owed, when the clock reads `cpu_ns`, than a lone tick usually claims.
bool tk_ledger_is_behind(const struct tk_ledger *ledger, int64_t cpu_ns);

// A tick in user code, which the perf event covers.
void tk_ledger_user_tick(struct tk_ledger *ledger, int64_t cpu_ns);

// Returns the time to show as unsampled, given a reading of the clock that is no older than the
// samples so far. Unless the thread has `ended`, what coming samples may still claim is kept back.
int64_t tk_ledger_shortfall(struct tk_ledger *ledger, int64_t cpu_ns, bool ended);
