// Decides how much CPU time each of a thread's samples stands for.
#include "record/ledger.h"

#include "base/macros.h"
#include "process/clock.h"

enum {
	// A thread that runs in bursts is hit by more ticks at times, and by fewer at others.
	SLACK_TICKS = 6,
};

static int64_t owed_ns(const struct tk_ledger *ledger)
{
	return ledger->cpu_ns - ledger->charged_ns;
}

static int64_t charge(struct tk_ledger *ledger, int64_t ns)
{
	ns = TK_MAX(ns, INT64_C(0)) / TK_US * TK_US;
	ledger->charged_ns += ns;
	return ns;
}

static void read_clock(struct tk_ledger *ledger, int64_t cpu_ns)
{
	ledger->cpu_ns = TK_MAX(ledger->cpu_ns, cpu_ns);
}

static void forget_recent_ticks(struct tk_ledger *ledger)
{
	for (int i = 0; i < TK_LEDGER_RECENT_TICKS; i++)
		ledger->owed_before[i] = owed_ns(ledger);
}

int64_t tk_ledger_perf_sample(struct tk_ledger *ledger, uint32_t periods)
{
	// The perf clock also runs while a hypervisor has taken the CPU away. The clock's last
	// reading is up to a tick old, so only a larger excess, seen at a tick, is real.
	int64_t last_owed_ns = ledger->owed_before[(ledger->ticks + TK_LEDGER_RECENT_TICKS - 1) %
						   TK_LEDGER_RECENT_TICKS];
	bool ahead = last_owed_ns < -2 * ledger->period_ns;
	// Little is known of what a thread did early in a long rest.
	int64_t most_ns = TK_MAX(ledger->period_ns, SLACK_TICKS * ledger->tick_ns);
	return charge(ledger, TK_MIN(ledger->period_ns * periods, most_ns) * (ahead ? 3 : 4) / 4);
}

void tk_ledger_user_tick(struct tk_ledger *ledger, int64_t cpu_ns)
{
	read_clock(ledger, cpu_ns);
	ledger->owed_before[ledger->ticks++ % TK_LEDGER_RECENT_TICKS] = owed_ns(ledger);
}

int64_t tk_ledger_kernel_tick(struct tk_ledger *ledger, int64_t cpu_ns)
{
	// Time that the perf event missed is kernel time. What it missed lately belongs to this
	// stack or one like it, unless ticks stayed away, and then nothing is known of it.
	bool ticks_stayed_away = cpu_ns - ledger->cpu_ns > SLACK_TICKS * ledger->tick_ns;
	read_clock(ledger, cpu_ns);
	int64_t recent_ns =
		owed_ns(ledger) - ledger->owed_before[ledger->ticks % TK_LEDGER_RECENT_TICKS];
	int64_t claim_ns = ticks_stayed_away ? ledger->tick_ns
					     : TK_MIN(TK_MAX(recent_ns, ledger->tick_ns),
						      SLACK_TICKS * ledger->tick_ns);
	int64_t charged_ns = charge(ledger, TK_MIN(claim_ns, owed_ns(ledger)));
	forget_recent_ticks(ledger);
	return charged_ns;
}

// A little over a tick is allowed, for a tick that came late, and to make up for those that found
// less than a tick's time to claim.
static int64_t usual_claim_ns(const struct tk_ledger *ledger)
{
	return ledger->tick_ns + ledger->tick_ns / 8;
}

bool tk_ledger_is_behind(const struct tk_ledger *ledger, int64_t cpu_ns)
{
	return cpu_ns - ledger->charged_ns > usual_claim_ns(ledger);
}

int64_t tk_ledger_lone_tick(struct tk_ledger *ledger, int64_t cpu_ns, bool stayed_awake)
{
	// A thread that sleeps may do other work between ticks than at them. One that only shares
	// its CPU misses ticks whatever it is doing, so the next stands for those too.
	int64_t since_ns = TK_MIN(cpu_ns - ledger->cpu_ns, SLACK_TICKS * ledger->tick_ns);
	int64_t claim_ns = TK_MAX(usual_claim_ns(ledger), stayed_awake ? since_ns : 0);
	read_clock(ledger, cpu_ns);
	return charge(ledger, TK_MIN(owed_ns(ledger), claim_ns));
}

int64_t tk_ledger_claim(struct tk_ledger *ledger, int64_t cpu_ns, int64_t most_ns)
{
	return charge(ledger, TK_MIN(cpu_ns - ledger->charged_ns, most_ns));
}

int64_t tk_ledger_shortfall(struct tk_ledger *ledger, int64_t cpu_ns, bool ended)
{
	int64_t kept_ns = ended ? 0 : SLACK_TICKS * ledger->tick_ns;
	int64_t shortfall_ns = TK_MAX(ledger->cpu_ns, cpu_ns) - ledger->charged_ns - kept_ns;
	if (!ended && shortfall_ns < ledger->tick_ns)
		return 0;
	shortfall_ns = charge(ledger, shortfall_ns);
	for (int i = 0; i < TK_LEDGER_RECENT_TICKS; i++)
		ledger->owed_before[i] = TK_MAX(ledger->owed_before[i] - shortfall_ns, INT64_C(0));
	return shortfall_ns;
}
