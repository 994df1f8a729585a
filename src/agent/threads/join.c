// What a thread that was adopted does for itself, once in each recording. Unlike a sample, this
// makes system calls; like one, it takes no lock that the program could hold, and allocates
// nothing.
#include "agent/threads/join.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>

#include "agent/session/pool.h"
#include "agent/signals/mask.h"
#include "agent/signals/work_stack.h"
#include "agent/system/confinement.h"
#include "agent/threads/entry.h"
#include "agent/threads/library.h"
#include "wire/message.h"
#include "wire/perf_timer.h"

struct joining {
	struct tk_agent_thread *thread;
	const ucontext_t *context; // Where the thread is.
	uint64_t *mask;            // The signals that it will have blocked afterwards.
};

// The last session in which the agent looked for this thread's state.
static __thread __attribute__((tls_model("initial-exec"))) uint32_t sought_in_session;

static bool open_perf_event(void)
{
	int fd = tk_perf_timer_open(tk_session.settings.perf_period_ns);
	if (fd < 0)
		return false;
	struct tk_message message = {.kind = TK_MESSAGE_PERF, .image = tk_session.image};
	bool opened = tk_message_send(&tk_session.settings, &message, (int[]){-1, fd, -1}) &&
		      !tk_syscall(SYS_ioctl, fd, PERF_EVENT_IOC_ENABLE, 0);
	tk_syscall(SYS_close, fd);
	return opened;
}

static void join(void *argument)
{
	const struct joining *joining = argument;
	struct tk_agent_thread *thread = joining->thread;
	int saved_errno = errno;
	if (!thread->joined) {
		tk_thread_take_as_own(thread);
		tk_link_bind_own(thread);
	}
	tk_thread_recall_entry(thread, joining->context);
	*joining->mask = tk_mask_adopt(thread, *joining->mask);
	if (!tk_session.shared->perf_off && !tk_session.shared->withdrawn &&
	    tk_confinement_allows_sessions() && !tk_call_is_forbidden(SYS_perf_event_open)) {
		thread->lacks_perf = !open_perf_event();
	}
	thread->must_join = false;
	errno = saved_errno;
}

// Whoever holds the lock may be the thread itself, on its way out.
static bool lock_if_own(struct tk_agent_thread *thread)
{
	if (!tk_recording() || atomic_exchange(&thread->locked, true))
		return false;
	if (thread->armed && thread->tid == tk_syscall(SYS_gettid))
		return true;
	tk_thread_unlock(thread);
	return false;
}

static stack_t agent_stack(const struct tk_agent_thread *thread)
{
	return (stack_t){.ss_sp = tk_signal_stack_of(thread), .ss_size = TK_SIGNAL_STACK_BYTES};
}

// The kernel lets no thread change the signal stack that it is on.
static void join_on_agent_stack(void *argument)
{
	const struct joining *joining = argument;
	tk_syscall(SYS_sigaltstack, &joining->context->uc_stack, NULL);
	if (joining->thread->must_join)
		join(argument);
}

// The return from the handler sets the signal stack and the mask from `context`. The return from an
// outer handler may put the program's stack back, so this may have to be done again.
void tk_join_at_tick(struct tk_agent_thread *thread, ucontext_t *context)
{
	if (!lock_if_own(thread))
		return;
	struct joining joining = {thread, context, &context->uc_sigmask.__val[0]};
	if (tk_thread_of_context(context) != thread) {
		thread->program_signal_stack = context->uc_stack;
		thread->program_signal_stack.ss_flags &= ~SS_ONSTACK;
		if (!context->uc_stack.ss_size)
			thread->program_signal_stack.ss_flags = SS_DISABLE;
		context->uc_stack = agent_stack(thread);
		tk_call_keeping_registers((uintptr_t)thread, join_on_agent_stack, &joining);
	} else if (thread->must_join) {
		join(&joining);
	}
	tk_thread_unlock(thread);
}

static struct tk_agent_thread *find_own_state(void)
{
	if (!tk_recording() || sought_in_session == tk_session.number || !tk_session_owns_process())
		return NULL;
	pid_t tid = (pid_t)tk_syscall(SYS_gettid);
	for (uint32_t index = 0; index < tk_pool_size(); index++) {
		struct tk_agent_thread *thread = tk_pool_at(index);
		if (thread && thread->tid == tid && !thread->joined)
			return thread;
	}
	if (!tk_session.is_adopting)
		sought_in_session = tk_session.number;
	return NULL;
}

struct tk_agent_thread *tk_join_now(void)
{
	struct tk_agent_thread *thread = tk_this_thread ? tk_this_thread : find_own_state();
	if (!thread || !thread->must_join || !tk_intercepting)
		return tk_this_thread;

	uint64_t all = UINT64_MAX, mask = 0;
	tk_syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &mask, sizeof mask);
	if (lock_if_own(thread)) {
		ucontext_t context;
		tk_context_here(&context);
		stack_t ours = agent_stack(thread);
		bool has_stack = thread->joined ||
				 !tk_syscall(SYS_sigaltstack, &ours, &thread->program_signal_stack);
		if (has_stack && thread->must_join)
			tk_on_work_stack_of(thread, join,
					    &(struct joining){thread, &context, &mask});
		tk_thread_unlock(thread);
	}
	tk_syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
	return tk_this_thread;
}
