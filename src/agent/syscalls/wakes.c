// Observes the system calls by which threads wait for each other and wake each other. A lock that
// is not contended makes none, and so costs nothing more.
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>

#include "agent/syscalls/interceptors.h"
#include "agent/waits/streams.h"

enum {
	// libc's frames between a hook and its system call take less than this.
	LIBC_FRAMES_BYTES = 1024,
	LOCK_PI2 = 13,
};

TK_INLINE bool is_shared(const struct tk_syscall *call)
{
	return !(call->args[1] & FUTEX_PRIVATE_FLAG);
}

TK_INLINE struct tk_call_origin origin_of(const struct tk_syscall *call)
{
	return (struct tk_call_origin){tk_frame_registers_here(), .site = call->trampoline};
}

// Returns whether a hook is timing this very wait. If it is timing pthread_cond_wait, and this is
// the wait for the mutex that follows, the wait for the condition is over.
TK_INLINE bool is_timed_by_hook(struct tk_agent_thread *thread, const struct tk_syscall *call)
{
	struct tk_timed_wait *outer = &thread->waits.outer;
	if (!outer->thread || outer->origin.registers.sp - call->sp > LIBC_FRAMES_BYTES)
		return false;
	bool is_condvar = outer->on.type == TK_WAITED_CONDVAR;
	if ((uint64_t)call->args[0] - outer->on.id <
	    (is_condvar ? sizeof(pthread_cond_t) : sizeof(sem_t)))
		return true;
	if (is_condvar) {
		tk_wait_end(outer, 0);
		outer->thread = NULL;
	}
	return false;
}

TK_INTERCEPT static bool wait_on_futex(struct tk_agent_thread *thread, struct tk_syscall *call,
				       bool result_tells)
{
	if (is_timed_by_hook(thread, call))
		return false;
	struct tk_timed_wait wait;
	tk_wait_begin(&wait, thread, NULL,
		      (struct tk_waited){TK_WAITED_FUTEX, is_shared(call) ? TK_WAITED_SHARED : 0,
					 .id = (uint64_t)call->args[0]});
	wait.origin.site = call->trampoline;
	long result = tk_syscall_make(call);
	tk_wait_note_error(&wait, (int)-result);
	tk_wait_end(&wait, !result && result_tells ? 0
			   : !result || wait.flags ? TK_SHORTEST_SLEEP_NS
						   : TK_DID_NOT_SLEEP);
	return true;
}

// A stack is logged before the call, since the thread that it wakes may end the process at once.
TK_INTERCEPT static bool wake_futex(struct tk_agent_thread *thread, struct tk_syscall *call,
				    bool result_counts)
{
	struct tk_wake wake = {thread,
			       origin_of(call),
			       tk_now_ns(),
			       is_shared(call) ? TK_WAKE_SHARED_FUTEX : TK_WAKE_FUTEX,
			       (uint64_t)call->args[0],
			       1};
	bool is_logged = tk_wake_log_with_stack(&wake);
	long result = tk_syscall_make(call);
	wake.count = result < 0 ? 0 : result_counts ? (uint32_t)result : 1;
	if (wake.count != is_logged)
		tk_wake_log_without_walk(&wake, is_logged ? TK_WAKE_CORRECTS : 0);
	return true;
}

TK_INTERCEPT bool tk_observe_futex(struct tk_syscall *call)
{
	// A seccomp filter may care where a call is made from.
	struct tk_agent_thread *thread = tk_call_is_forbidden(SYS_futex) ? NULL : tk_waits_thread();
	if (!thread)
		return false;
	switch ((int)call->args[1] & FUTEX_CMD_MASK) {
	case FUTEX_WAIT:
	case FUTEX_WAIT_BITSET:
		return wait_on_futex(thread, call, true);
	case FUTEX_LOCK_PI:
	case LOCK_PI2:
		return wait_on_futex(thread, call, false);
	case FUTEX_WAKE:
	case FUTEX_WAKE_BITSET:
	case FUTEX_WAKE_OP:
	case FUTEX_REQUEUE:
	case FUTEX_CMP_REQUEUE:
		return wake_futex(thread, call, true);
	case FUTEX_UNLOCK_PI:
		return wake_futex(thread, call, false);
	default:
		return false;
	}
}

// Most writes come through hooks/streams.c. This sees those of stdio and of syscall().
TK_INTERCEPT bool tk_observe_write(struct tk_syscall *call)
{
	struct tk_agent_thread *thread = tk_waits_thread();
	if (thread && !thread->waits.in_write_hook)
		tk_stream_note_write(thread, (int)call->args[0], NULL);
	else if (thread)
		thread->waits.in_write_hook = false;
	return false;
}

TK_INTERCEPT bool tk_observe_kill(struct tk_syscall *call)
{
	bool to_thread = (int)call->number == SYS_tgkill;
	pid_t pid = (pid_t)call->args[0];
	struct tk_agent_thread *thread = tk_waits_thread();
	if (thread && pid > 0 && (int)call->args[1 + to_thread] &&
	    !(to_thread && (pid_t)call->args[1] == thread->tid))
		tk_wake_log(&(struct tk_wake){thread, origin_of(call), tk_now_ns(), TK_WAKE_SIGNAL,
					      (uint64_t)pid, 1});
	return false;
}
