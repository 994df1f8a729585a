// Tells the perf event's SIGTRAPs from the program's.
#include "agent/signals/trap.h"

#include "agent/sampler.h"
#include "agent/signals/actions.h"

TK_SIGSAFE static void on_trap(int number, siginfo_t *info, void *context)
{
	tk_check_alignment(context, false);
	if (TK_LIKELY(tk_trap_is_sample(info)))
		tk_sample_trap(context);
	else
		tk_signals_pass_on(number, info, context);
}

void tk_trap_install(void)
{
	tk_signals_take(SIGTRAP, on_trap);
}
