// Hands each intercepted system call to the code that deals with it.
#include "agent/syscalls/interceptors.h"

#include <sched.h>

#include "agent/lifecycle/code.h"
#include "agent/patch/numbers.h"
#include "agent/session/modules.h"
#include "agent/session/thread.h"
#include "agent/signals/actions.h"
#include "agent/signals/alternate_stack.h"
#include "agent/signals/mask.h"
#include "agent/signals/work_stack.h"
#include "agent/syscalls/limits.h"
#include "agent/syscalls/tracer.h"
#include "agent/system/clock.h"

#define SET_FS_BASE 0x1002 // ARCH_SET_FS

// Two numbers may have the same low byte.
#pragma GCC diagnostic ignored "-Woverride-init"
#define TK_MARK(number) [(number)&0xff] = 1,
const uint8_t tk_syscall_may_be_intercepted[256] = {TK_FOR_EACH_INTERCEPTED(TK_MARK)
							    TK_FOR_EACH_OBSERVED(TK_MARK)};

static void read_time_namespace(void *unused)
{
	tk_clock_read_namespace();
}

TK_INTERCEPT static bool change_namespace(struct tk_syscall *call)
{
	if (tk_call_is_forbidden(SYS_openat) || !tk_session_owns_process())
		return false;
	if (!tk_syscall_make(call))
		tk_on_work_stack(read_time_namespace, NULL);
	return true;
}

// A child of vfork that has a seccomp filter of its own, about which its parent must not be told.
TK_INLINE bool is_confined_child(void)
{
	return tk_had_confined_child && tk_this_thread && tk_this_thread->confined_child;
}

TK_INTERCEPT static bool intercept(struct tk_syscall *call)
{
	switch ((int)call->number) {
	case SYS_rt_sigaction:
		return tk_intercept_sigaction(call);
	case SYS_rt_sigprocmask:
		return tk_intercept_sigprocmask(call);
	case SYS_rt_sigpending:
	case SYS_rt_sigtimedwait:
		// A handler may have blocked SIGTRAP unseen, by changing the mask in its context.
		if (tk_recording() && !tk_session.shared->perf_off)
			tk_mask_take_over(tk_thread_of_caller());
		return false;
	case SYS_sigaltstack:
		return tk_intercept_sigaltstack(call);
#if defined(__x86_64__)
	case SYS_arch_prctl:
		tk_threads_may_lack_own_tls |= (int)call->args[0] == SET_FS_BASE;
		return false;
	case SYS_vfork:
		tk_memory_may_be_shared = true;
		return false;
	case SYS_fork:
#endif
	case SYS_clone:
	case SYS_clone3:
		return tk_intercept_clone(call);
	case SYS_exit:
		return tk_intercept_exit(call);
	case SYS_exit_group:
		if (tk_recording() && tk_session_owns_process())
			tk_session.shared->exit_code_plus_1 = 1 + (call->args[0] & 0xff);
		return false;
	case SYS_execve:
	case SYS_execveat:
		return tk_intercept_exec(call);
	case SYS_mmap:
	case SYS_mprotect:
	case SYS_pkey_mprotect:
	case SYS_munmap:
	case SYS_mremap:
		return tk_intercept_memory(call);
	case SYS_madvise:
	case SYS_process_madvise:
	case SYS_shmat:
	case SYS_personality:
		return tk_intercept_unseen_code(call);
	case SYS_prlimit64:
	case SYS_setrlimit:
	case SYS_getrlimit:
		return tk_intercept_limit(call);
	case SYS_wait4:
	case SYS_waitid:
		return tk_tracer_intercept_wait(call);
	case SYS_mlockall:
		return tk_intercept_mlockall(call);
	case SYS_prctl:
	case SYS_seccomp:
	case SYS_ptrace:
		return tk_intercept_confinement(call);
	case SYS_setns:
		return change_namespace(call);
	case SYS_write:
		return tk_observe_write(call);
	case SYS_kill:
	case SYS_tgkill:
		return tk_observe_kill(call);
	default:
		return false;
	}
}

TK_INTERCEPT bool tk_syscall_dispatch(struct tk_syscall *call)
{
	if (call->trampoline->is_foreign)
		return tk_intercepting && tk_intercept_foreign(call);
	// This is a jump. After a context switch, each return is a branch that is mispredicted.
	if ((int)call->number == SYS_futex && !is_confined_child())
		return tk_observe_futex(call);
	// An agent that has withdrawn still walks stacks for markers, and reads the clock for them.
	if ((int)call->number == SYS_munmap && tk_code_is_loader(call->pc))
		tk_modules_remove((uintptr_t)call->args[0]);
	if (!tk_intercepting)
		return tk_intercept_after_withdrawal(call);
	return !is_confined_child() && intercept(call);
}
