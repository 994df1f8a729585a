// What is left to do at the program's system calls once the agent has withdrawn. It makes only the
// kind of call that the program is making, or one that no filter it has seen set could punish.
#include <linux/seccomp.h>
#include <sys/prctl.h>

#include "agent/session/session.h"
#include "agent/signals/thread_settings.h"
#include "agent/syscalls/interceptors.h"
#include "agent/syscalls/limits.h"

// It can no longer read a new filter.
static bool has_new_filter, has_new_filter_in_all_threads;

TK_INLINE bool is_filtered(int number)
{
	return tk_call_set_has(&tk_filtered_calls, number);
}

TK_INLINE void note_confinement(int number, const long *args)
{
	bool by_prctl = number == SYS_prctl && (int)args[0] == PR_SET_SECCOMP;
	has_new_filter |= number == SYS_seccomp || by_prctl;
	has_new_filter_in_all_threads |=
		number == SYS_seccomp && args[1] & SECCOMP_FILTER_FLAG_TSYNC;
	bool is_strict =
		by_prctl ? args[1] == SECCOMP_MODE_STRICT
			 : number == SYS_seccomp && args[0] == SECCOMP_SET_MODE_STRICT && !args[1];
	// Markers need the clock, which these take away.
	if (is_strict ||
	    (number == SYS_prctl && (int)args[0] == PR_SET_TSC && args[1] == PR_TSC_SIGSEGV))
		atomic_store(tk_session.recording, false);
}

TK_INTERCEPT bool tk_intercept_after_withdrawal(struct tk_syscall *call)
{
	int number = (int)call->number;
	if (number == SYS_sigaltstack && !is_filtered(number))
		tk_thread_settings_restore_stack();
	// Any call may be the one that hands the mask on to a child, or that sets a filter.
	if ((number == SYS_rt_sigprocmask || !has_new_filter_in_all_threads) &&
	    !is_filtered(SYS_rt_sigprocmask))
		tk_thread_settings_restore_mask();
	if ((number == SYS_execve || number == SYS_execveat) && !has_new_filter &&
	    !is_filtered(SYS_prlimit64))
		tk_limits_lower();
	note_confinement(number, call->args);
	if (number == SYS_mlockall && !has_new_filter && !is_filtered(number) &&
	    !is_filtered(SYS_rt_sigprocmask))
		return tk_retry_mlockall(call);
	return number == SYS_prlimit64 && !is_filtered(number) && tk_intercept_limit(call);
}
