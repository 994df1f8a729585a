// Keeps samples from a program that traces other recorded processes. The recorder is told, so that
// the tracee's agent withdraws, and the stops for any samples that still come are hidden.
#include "agent/syscalls/tracer.h"

#include <sys/ptrace.h>
#include <sys/wait.h>

#include "agent/signals/tick.h"
#include "agent/signals/trap.h"
#include "agent/signals/work_stack.h"
#include "agent/system/clock.h"

enum {
	// For the recorder to act, and for a tracee that is running to take its last tick.
	PAUSE_NS = 30 * 1000 * 1000,
};

static _Atomic bool has_attached;
// How each tracee was last resumed, by its id. 0 stands for PTRACE_CONT.
static _Atomic uint8_t resumed_by[1024];

// A tracer attaches to each thread of its tracee in turn, and is held up only for the first.
static void announce(void *tid)
{
	static _Atomic uint64_t last_ns;
	struct tk_message message = {.kind = TK_MESSAGE_ATTACH,
				     .pid = (pid_t)tk_syscall(SYS_getpid),
				     .request = (uint32_t)(uintptr_t)tid};
	if (tk_recording() && tk_tell_recorder(&message) && tk_now_ns() - last_ns > PAUSE_NS)
		tk_syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
	last_ns = tk_now_ns();
}

TK_INTERCEPT void tk_tracer_note_request(long request, pid_t tid)
{
	bool attaches = request == PTRACE_ATTACH || request == PTRACE_SEIZE;
	has_attached |= attaches;
	if (attaches)
		tk_on_work_stack(announce, (void *)(uintptr_t)tid);
	if (attaches || request == PTRACE_CONT || request == PTRACE_SYSCALL ||
	    request == PTRACE_SINGLESTEP)
		resumed_by[(unsigned)tid % TK_COUNT(resumed_by)] = attaches ? 0 : (uint8_t)request;
}

TK_INTERCEPT static bool skip_sample(pid_t tid, int stop_signal)
{
	siginfo_t info;
	info.si_code = 0;
	if (!has_attached || (stop_signal != SIGTRAP && stop_signal != TK_TICK_SIGNAL) ||
	    tk_syscall(SYS_ptrace, PTRACE_GETSIGINFO, tid, 0, &info) ||
	    !(stop_signal == SIGTRAP ? tk_trap_is_sample(&info) : tk_tick_is_sample(&info)))
		return false;
	uint8_t request = resumed_by[(unsigned)tid % TK_COUNT(resumed_by)];
	return !tk_syscall(SYS_ptrace, request ? request : PTRACE_CONT, tid, 0, 0);
}

TK_INTERCEPT bool tk_tracer_skip_status(pid_t found, const int *status)
{
	return found > 0 && status && WIFSTOPPED(*status) && skip_sample(found, *status >> 8);
}

TK_INTERCEPT bool tk_tracer_skip_info(int result, const siginfo_t *info)
{
	return !result && info && info->si_pid && info->si_code == CLD_TRAPPED &&
	       skip_sample(info->si_pid, info->si_status);
}

TK_INTERCEPT bool tk_tracer_intercept_wait(struct tk_syscall *call)
{
	if (!has_attached)
		return false;
	long result;
	do
		result = tk_syscall_result_of(call);
	while ((int)call->number == SYS_wait4
		       ? tk_tracer_skip_status((pid_t)result, (const int *)call->args[1])
		       : tk_tracer_skip_info((int)result, (const siginfo_t *)call->args[2]));
	call->number = result;
	return true;
}
