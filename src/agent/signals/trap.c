// Tells the perf event's SIGTRAPs from the program's.
#include "agent/signals/trap.h"

#include "agent/sampler.h"
#include "agent/signals/actions.h"
#include "wire/perf_timer.h"

TK_SIGSAFE static void on_trap(int number, siginfo_t *info, void *context)
{
	tk_check_alignment(context, false);
	// si_perf_data, which libc does not name, follows the address.
	if (TK_LIKELY(info->si_code == TK_TRAP_PERF &&
		      ((const uint64_t *)&info->si_addr)[1] == TK_PERF_COOKIE))
		tk_sample_trap(context);
	else
		tk_signals_pass_on(number, info, context);
}

void tk_trap_install(void)
{
	tk_signals_take(SIGTRAP, on_trap);
}
