// Stops the timers, in an order that leaves no signal on its way.
#include "agent/lifecycle/withdrawal.h"

#include <string.h>

#include "agent/signals/actions.h"
#include "agent/signals/thread_settings.h"
#include "agent/signals/trap.h"
#include "agent/system/read_text.h"
#include "agent/threads/attach.h"

void tk_withdraw(enum tk_obstacle obstacle)
{
	if (tk_recording())
		atomic_compare_exchange_strong(&tk_session.shared->withdrawn, &(uint32_t){0},
					       obstacle);
	if (!tk_call_is_forbidden(SYS_sigaltstack))
		atomic_compare_exchange_strong(&tk_withdrawing_thread,
					       &(struct tk_agent_thread *){NULL},
					       tk_thread_of_caller());
	tk_thread_prepare_to_stop_growing(tk_thread_of_caller());
	tk_threads_stop_timers();
	if (tk_recording() && !tk_session.has_perf_timer)
		tk_wake_recorder();
	tk_signals_give_back(tk_signals_end_perf_samples());
	tk_session.follows_exec = false;
	tk_intercepting = false;
	tk_confinement_forbid_all();
}

void tk_withdraw_own_process(void *obstacle)
{
	if (tk_session_owns_process())
		tk_withdraw((enum tk_obstacle)(uintptr_t)obstacle);
}

enum tk_tracer tk_find_tracer(void)
{
	static const char label[] = "\nTracerPid:\t";
	char text[512], path[48];
	tk_read_text("/proc/thread-self/status", text, sizeof text);
	const char *pid = strstr(text, label);
	if (!pid || pid[strlen(label)] == '0')
		return TK_TRACER_NONE;
	pid += strlen(label);
	stpcpy(mempcpy(stpcpy(path, "/proc/"), pid, TK_MIN(strcspn(pid, "\n"), 16UL)), "/comm");
	tk_read_text(path, text, sizeof text);
	return strncmp(text, "gdb", strlen("gdb")) ? TK_TRACER_OTHER : TK_TRACER_GDB;
}

bool tk_tracer_rules_out_ticks(enum tk_tracer tracer)
{
	// With perf events, sampling from outside does better than ticks.
	return tracer == TK_TRACER_OTHER || (tracer && tk_session.settings.perf_period_ns);
}
