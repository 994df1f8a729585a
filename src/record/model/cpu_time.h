// A thread's CPU time: what its clock has read, and how much of that each sample stands for.
//
// Samples are weighed so that together they add up to the clock. A perf sample stands for one
// period of user time. A tick stands for one tick of the kernel's, which is right on average, and
// is then fitted to the time that is really unaccounted for. What no sample can fairly claim is
// left over, to be shown as "(unsampled)".
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/macros.h"

enum {
	TK_CPU_TIME_RECENT_TICKS = 8,
};

// Set the first four, and zero the rest. Amounts of CPU time count from `origin_ns`.
struct tk_cpu_time {
	int64_t period_ns;   // Of the agent's perf event.
	int64_t tick_ns;     // The time between two ticks' samples in a thread that never waits.
	int64_t origin_ns;   // What the thread's clock read when the recording of it began.
	int64_t balanced_ns; // The last time at which all its CPU time had been charged.

	int64_t latest_ns;  // The highest reading of the clock, from any source.
	int64_t at_tick_ns; // The reading that came with the latest tick.
	int64_t charged_ns; // What samples, and "(unsampled)", have been given.
	// What was uncharged after each of the last few ticks, since the last that got a charge.
	int64_t owed_before[TK_CPU_TIME_RECENT_TICKS];
	uint32_t ticks;
	// The latest reading at which it had neither slept nor had a tick for some time.
	int64_t held_ns;

	// What its context switches show, while perf events record them.
	struct {
		enum {
			TK_SWITCH_UNKNOWN,
			TK_SWITCH_RUNNING,
			TK_SWITCH_READY
		} state;
		int64_t since_ns; // When it entered that state, or was last sampled in it.
		int64_t cpu_ns;   // As of that time.
		// The least that it has waited for a CPU: at its birth, and whenever it was
		// preempted.
		int64_t ready_ns;
	} switches;
};

// All the CPU time that the thread is known to have used.
TK_INLINE int64_t tk_cpu_time_total(const struct tk_cpu_time *cpu)
{
	return TK_MAX(cpu->latest_ns, cpu->charged_ns);
}

// These weigh a sample: they return the time to charge to it, which may be 0. `cpu_ns` is a reading
// of the clock that came with it.
int64_t tk_cpu_time_perf_sample(struct tk_cpu_time *cpu, uint32_t periods);
// A tick in the kernel, which the agent's perf event cannot see.
int64_t tk_cpu_time_kernel_tick(struct tk_cpu_time *cpu, int64_t cpu_ns);
// A tick where there is no perf event. `stayed_awake` says that the thread has not slept lately,
// and matters only if tk_cpu_time_is_behind().
int64_t tk_cpu_time_lone_tick(struct tk_cpu_time *cpu, int64_t cpu_ns, bool stayed_awake);
// A sample from outside, which stands for at most `most_ns`.
int64_t tk_cpu_time_claim(struct tk_cpu_time *cpu, int64_t cpu_ns, int64_t most_ns);

// Whether more is uncharged, when the clock reads `cpu_ns`, than a lone tick usually claims.
bool tk_cpu_time_is_behind(const struct tk_cpu_time *cpu, int64_t cpu_ns);

// A thread gets no signal until its system call or page fault is over, so a long one is a stretch
// with no tick. A thread that sleeps between ticks has such stretches too, so only one that has
// stayed awake is taken to be in the kernel. This says whether it is worth asking that.
bool tk_cpu_time_lacks_ticks(const struct tk_cpu_time *cpu, int64_t cpu_ns);
// The time to charge to a tick in the kernel if it ends such a stretch, and otherwise 0.
int64_t tk_cpu_time_long_call(struct tk_cpu_time *cpu, int64_t cpu_ns, bool stayed_awake);

// A tick in user code. The perf event covers that, so it only tells the time.
void tk_cpu_time_user_tick(struct tk_cpu_time *cpu, int64_t cpu_ns);

// Charges the time that samples have missed, and returns it. `cpu_ns` is no older than the samples
// so far. Unless `all` is set, what coming samples may still claim is kept back.
int64_t tk_cpu_time_shortfall(struct tk_cpu_time *cpu, int64_t cpu_ns, bool all);
