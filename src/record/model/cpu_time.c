// Decides how much CPU time each of a thread's samples stands for.
#include "record/model/cpu_time.h"

#include "base/macros.h"
#include "process/clock.h"

enum {
	// A thread that runs in bursts is hit by more ticks at times, and by fewer at others.
	SLACK_TICKS = 6,
};

static int64_t owed_ns(const struct tk_cpu_time *cpu)
{
	return cpu->at_tick_ns - cpu->charged_ns;
}

static int64_t charge(struct tk_cpu_time *cpu, int64_t ns)
{
	ns = TK_MAX(ns, INT64_C(0)) / TK_US * TK_US;
	cpu->charged_ns += ns;
	return ns;
}

static void read_clock(struct tk_cpu_time *cpu, int64_t cpu_ns)
{
	cpu->at_tick_ns = TK_MAX(cpu->at_tick_ns, cpu_ns);
}

static void forget_recent_ticks(struct tk_cpu_time *cpu)
{
	for (int i = 0; i < TK_CPU_TIME_RECENT_TICKS; i++)
		cpu->owed_before[i] = owed_ns(cpu);
}

int64_t tk_cpu_time_perf_sample(struct tk_cpu_time *cpu, uint32_t periods)
{
	// The perf clock also runs while a hypervisor has taken the CPU away. The clock's last
	// reading is up to a tick old, so only a larger excess, seen at a tick, is real.
	int64_t last_owed_ns = cpu->owed_before[(cpu->ticks + TK_CPU_TIME_RECENT_TICKS - 1) %
						TK_CPU_TIME_RECENT_TICKS];
	bool ahead = last_owed_ns < -2 * cpu->period_ns;
	// After a long back-off, this stack says little about the time at its start.
	int64_t most_ns = TK_MAX(cpu->period_ns, SLACK_TICKS * cpu->tick_ns);
	return charge(cpu, TK_MIN(cpu->period_ns * periods, most_ns) * (ahead ? 3 : 4) / 4);
}

void tk_cpu_time_user_tick(struct tk_cpu_time *cpu, int64_t cpu_ns)
{
	read_clock(cpu, cpu_ns);
	cpu->owed_before[cpu->ticks++ % TK_CPU_TIME_RECENT_TICKS] = owed_ns(cpu);
}

int64_t tk_cpu_time_kernel_tick(struct tk_cpu_time *cpu, int64_t cpu_ns)
{
	// Time that the perf event missed is kernel time. What it missed lately belongs to this
	// stack or one like it, unless ticks stayed away, and then nothing is known of it.
	bool ticks_stayed_away = cpu_ns - cpu->at_tick_ns > SLACK_TICKS * cpu->tick_ns;
	read_clock(cpu, cpu_ns);
	int64_t recent_ns = owed_ns(cpu) - cpu->owed_before[cpu->ticks % TK_CPU_TIME_RECENT_TICKS];
	int64_t claim_ns = ticks_stayed_away ? cpu->tick_ns
					     : TK_MIN(TK_MAX(recent_ns, cpu->tick_ns),
						      SLACK_TICKS * cpu->tick_ns);
	int64_t charged_ns = charge(cpu, TK_MIN(claim_ns, owed_ns(cpu)));
	forget_recent_ticks(cpu);
	return charged_ns;
}

bool tk_cpu_time_lacks_ticks(const struct tk_cpu_time *cpu, int64_t cpu_ns)
{
	return cpu_ns - cpu->at_tick_ns > 2 * cpu->tick_ns &&
	       cpu_ns - cpu->charged_ns > 2 * cpu->tick_ns;
}

int64_t tk_cpu_time_long_call(struct tk_cpu_time *cpu, int64_t cpu_ns, bool stayed_awake)
{
	int64_t since_ns = cpu_ns - cpu->at_tick_ns;
	if (since_ns <= SLACK_TICKS * cpu->tick_ns ||
	    (!stayed_awake && cpu->held_ns <= cpu->at_tick_ns))
		return 0;
	int64_t claim_ns = TK_MIN(since_ns, cpu_ns - cpu->charged_ns);
	if (claim_ns < cpu->tick_ns)
		return 0;
	read_clock(cpu, cpu_ns);
	claim_ns = charge(cpu, claim_ns);
	forget_recent_ticks(cpu);
	return claim_ns;
}

// A little over a tick is allowed, for a tick that came late, and to make up for those that found
// less than a tick's time to claim.
static int64_t usual_claim_ns(const struct tk_cpu_time *cpu)
{
	return cpu->tick_ns + cpu->tick_ns / 8;
}

bool tk_cpu_time_is_behind(const struct tk_cpu_time *cpu, int64_t cpu_ns)
{
	return cpu_ns - cpu->charged_ns > usual_claim_ns(cpu);
}

int64_t tk_cpu_time_lone_tick(struct tk_cpu_time *cpu, int64_t cpu_ns, bool stayed_awake)
{
	// A thread that sleeps may do other work between ticks than at them. One that only shares
	// its CPU misses ticks whatever it is doing, so the next stands for those too.
	int64_t since_ns = TK_MIN(cpu_ns - cpu->at_tick_ns, SLACK_TICKS * cpu->tick_ns);
	int64_t claim_ns = TK_MAX(usual_claim_ns(cpu), stayed_awake ? since_ns : 0);
	read_clock(cpu, cpu_ns);
	return charge(cpu, TK_MIN(owed_ns(cpu), claim_ns));
}

int64_t tk_cpu_time_claim(struct tk_cpu_time *cpu, int64_t cpu_ns, int64_t most_ns)
{
	return charge(cpu, TK_MIN(cpu_ns - cpu->charged_ns, most_ns));
}

int64_t tk_cpu_time_shortfall(struct tk_cpu_time *cpu, int64_t cpu_ns, bool all)
{
	int64_t kept_ns = all ? 0 : SLACK_TICKS * cpu->tick_ns;
	int64_t shortfall_ns = TK_MAX(cpu->at_tick_ns, cpu_ns) - cpu->charged_ns - kept_ns;
	if (!all && shortfall_ns < cpu->tick_ns)
		return 0;
	shortfall_ns = charge(cpu, shortfall_ns);
	for (int i = 0; i < TK_CPU_TIME_RECENT_TICKS; i++)
		cpu->owed_before[i] = TK_MAX(cpu->owed_before[i] - shortfall_ns, INT64_C(0));
	return shortfall_ns;
}
