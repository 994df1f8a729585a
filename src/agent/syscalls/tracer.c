// Hides from a program that traces other recorded processes their stops for samples.
#include "agent/syscalls/tracer.h"

#include <sys/ptrace.h>

#include "agent/signals/tick.h"
#include "agent/signals/trap.h"

static _Atomic bool has_attached;
// How each tracee was last resumed, by its id. 0 stands for PTRACE_CONT.
static _Atomic uint8_t resumed_by[1024];

TK_INTERCEPT void tk_tracer_note_request(long request, pid_t tid)
{
	bool attaches = request == PTRACE_ATTACH || request == PTRACE_SEIZE;
	has_attached |= attaches;
	if (attaches || request == PTRACE_CONT || request == PTRACE_SYSCALL ||
	    request == PTRACE_SINGLESTEP)
		resumed_by[(unsigned)tid % TK_COUNT(resumed_by)] = attaches ? 0 : (uint8_t)request;
}

bool tk_tracer_skip_sample(pid_t tid, int stop_signal)
{
	siginfo_t info = {0};
	if (!has_attached || (stop_signal != SIGTRAP && stop_signal != TK_TICK_SIGNAL) ||
	    tk_syscall(SYS_ptrace, PTRACE_GETSIGINFO, tid, 0, &info) ||
	    !(stop_signal == SIGTRAP ? tk_trap_is_sample(&info) : tk_tick_is_sample(&info)))
		return false;
	uint8_t request = resumed_by[(unsigned)tid % TK_COUNT(resumed_by)];
	return !tk_syscall(SYS_ptrace, request ? request : PTRACE_CONT, tid, 0, 0);
}
