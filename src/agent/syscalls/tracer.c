// Hooks the wait calls of a program that traces other recorded processes, to hide their stops for
// samples from it.
#include "agent/syscalls/tracer.h"

#include <sys/ptrace.h>
#include <sys/wait.h>

#include "agent/signals/tick.h"
#include "agent/signals/trap.h"
#include "agent/system/hook.h"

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

// If the tracee has stopped for a sample's signal, resumes it without that signal.
static bool skip_sample(pid_t tid, int stop_signal)
{
	siginfo_t info = {0};
	if ((stop_signal != SIGTRAP && stop_signal != TK_TICK_SIGNAL) ||
	    tk_syscall(SYS_ptrace, PTRACE_GETSIGINFO, tid, 0, &info) ||
	    !(stop_signal == SIGTRAP ? tk_trap_is_sample(&info) : tk_tick_is_sample(&info)))
		return false;
	uint8_t request = resumed_by[(unsigned)tid % TK_COUNT(resumed_by)];
	return !tk_syscall(SYS_ptrace, request ? request : PTRACE_CONT, tid, 0, 0);
}

TK_HOOK(pid_t, wait4, (pid_t which, int *status, int options, struct rusage *usage))
{
	if (!has_attached || !status)
		return TK_REAL(wait4)(which, status, options, usage);
	pid_t tid;
	while ((tid = TK_REAL(wait4)(which, status, options, usage)) > 0 && WIFSTOPPED(*status) &&
	       skip_sample(tid, *status >> 8))
		continue;
	return tid;
}

TK_HOOK(pid_t, waitpid, (pid_t which, int *status, int options))
{
	return has_attached ? hook_wait4(which, status, options, NULL)
			    : TK_REAL(waitpid)(which, status, options);
}

TK_HOOK(pid_t, wait, (int *status))
{
	return has_attached ? hook_wait4(-1, status, 0, NULL) : TK_REAL(wait)(status);
}

TK_HOOK(int, waitid, (idtype_t type, id_t which, siginfo_t *info, int options))
{
	if (!has_attached || !info)
		return TK_REAL(waitid)(type, which, info, options);
	int result;
	while (!(result = TK_REAL(waitid)(type, which, info, options)) && info->si_pid &&
	       info->si_code == CLD_TRAPPED && skip_sample(info->si_pid, info->si_status))
		continue;
	return result;
}
