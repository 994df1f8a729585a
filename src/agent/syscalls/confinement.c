// Intercepts the calls by which a program confines itself or asks to be traced, and withdraws the
// agent first if they would punish it or show it.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>

#include "agent/lifecycle/withdrawal.h"
#include "agent/signals/mask.h"
#include "agent/signals/work_stack.h"
#include "agent/syscalls/interceptors.h"
#include "agent/syscalls/tracer.h"
#include "agent/system/arguments.h"
#include "agent/system/clock.h"
#include "agent/system/filter_verdict.h"
#include "agent/system/memory.h"
#include "agent/threads/attach.h"

#ifndef PR_SET_SYSCALL_USER_DISPATCH
#define PR_SET_SYSCALL_USER_DISPATCH 59
#endif

// What would be forbidden with this filter too.
static struct tk_call_set read_filter(const struct sock_fprog *filter)
{
	struct tk_filter_state states[filter->len];
	struct tk_call_set forbidden = tk_forbidden_calls;
	for (uint32_t number = 0; number < TK_SYSTEM_CALLS; number++)
		tk_calls_note_verdict(&forbidden, number,
				      tk_filter_verdict(filter, TK_AUDIT_ARCH, number, states));
	return forbidden;
}

// Programs learn what the kernel offers by passing no filter.
static bool is_filter(const struct sock_fprog *filter)
{
	return tk_is_readable(filter, sizeof *filter) && filter->len &&
	       filter->len <= BPF_MAXINSNS &&
	       tk_range_is_readable(filter->filter, filter->len * sizeof *filter->filter,
				    &(uintptr_t){0});
}

// The kernel clears the word when the child calls exec or exits, which is when its parent goes on.
static bool confine_child_of_vfork(void)
{
	struct tk_agent_thread *thread = tk_thread_of_caller();
	if (!thread || !thread->has_own_tls || tk_session_owns_process())
		return false;
	tk_had_confined_child = true;
	thread->confined_child = tk_syscall(SYS_set_tid_address, &thread->confined_child) > 0;
	return thread->confined_child;
}

// `filter` is NULL for strict mode.
static void before_filter(void *filter)
{
	// The program's own calls come from other addresses once they are intercepted.
	bool can_be_read = filter && !tk_filter_reads_address(filter);
	struct tk_call_set forbidden = can_be_read ? read_filter(filter) : tk_all_calls;
	if (tk_calls_allow_sessions(&forbidden)) {
		tk_confinement_forbid(&forbidden);
		return;
	}
	if (confine_child_of_vfork())
		return;
	// Without perf events, nothing else could take samples, so the threads that have timers go
	// on, as long as the agent could still withdraw later.
	if (!tk_calls_allow_timers(&forbidden) || tk_session.has_perf_timer) {
		tk_withdraw(TK_OBSTACLE_SECCOMP);
		tk_confinement_forbid(&forbidden);
		return;
	}
	tk_thread_prepare_to_stop_growing(tk_thread_of_caller());
	tk_confinement_forbid(&forbidden);
	if (tk_recording())
		tk_session.shared->confined = true;
}

static void note_filter(void *filter)
{
	if (is_filter(filter))
		before_filter(filter);
}

TK_INLINE void before_seccomp(bool strict, bool filters, long filter)
{
	if (!strict && !filters)
		return;
	struct tk_agent_thread *thread = tk_thread_of_caller();
	// A child of vfork will have no chance to when it calls exec.
	if (thread && !tk_session_owns_process())
		tk_mask_make_real(thread, UINT64_MAX);
	tk_on_work_stack(strict ? before_filter : note_filter, strict ? NULL : (void *)filter);
}

TK_INTERCEPT bool tk_intercept_confinement(struct tk_syscall *call)
{
	const long *args = call->args;
	int option = (int)args[0];
	if ((int)call->number == SYS_ptrace) {
		tk_tracer_note_request(args[0], (pid_t)args[1]);
		if (args[0] == PTRACE_TRACEME)
			tk_on_work_stack(tk_withdraw_own_process, (void *)TK_OBSTACLE_TRACED);
	} else if ((int)call->number == SYS_seccomp) {
		before_seccomp(option == SECCOMP_SET_MODE_STRICT && !args[1],
			       option == SECCOMP_SET_MODE_FILTER, args[2]);
	} else if (option == PR_SET_SECCOMP) {
		before_seccomp(args[1] == SECCOMP_MODE_STRICT, args[1] == SECCOMP_MODE_FILTER,
			       args[2]);
	} else if (option == PR_SET_SYSCALL_USER_DISPATCH && args[1]) {
		tk_on_work_stack(tk_withdraw_own_process, (void *)TK_OBSTACLE_SYSCALL_DISPATCH);
	} else if (option == PR_TASK_PERF_EVENTS_DISABLE && tk_recording() &&
		   tk_session_owns_process()) {
		// That stops the agent's event with the program's own, so ticks go on alone.
		tk_session.shared->perf_off = true;
	} else if (option == PR_SET_TSC && args[1] == PR_TSC_SIGSEGV) {
		tk_clock_avoid_vdso();
	}
	return false;
}

TK_INTERCEPT bool tk_intercept_foreign(struct tk_syscall *call)
{
	tk_on_work_stack(tk_withdraw_own_process, (void *)TK_OBSTACLE_OWN_SYSTEM_CALLS);
	return false;
}
