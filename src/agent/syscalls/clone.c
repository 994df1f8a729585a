// Follows the program into its new threads and processes, and sees its threads out.
#include <linux/sched.h>
#include <signal.h>

#include "agent/lifecycle/fork.h"
#include "agent/lifecycle/withdrawal.h"
#include "agent/patch/site.h"
#include "agent/session/pool.h"
#include "agent/signals/alternate_stack.h"
#include "agent/signals/mask.h"
#include "agent/signals/work_stack.h"
#include "agent/syscalls/interceptors.h"
#include "agent/system/arguments.h"
#include "agent/system/clock.h"
#include "agent/threads/attach.h"

#define PTHREAD_FLAGS                                                                       \
	(CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SYSVSEM | CLONE_SIGHAND | CLONE_THREAD | \
	 CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID)

struct request {
	uint64_t flags;
	uintptr_t stack_low; // 0 if it is not given.
	uintptr_t stack_high;
	uintptr_t tls;
	uintptr_t child_tid;
};

TK_INLINE bool read_request(const struct tk_syscall *call, struct request *out)
{
	const struct clone_args *args = (const struct clone_args *)call->args[0];
	if ((int)call->number == SYS_clone3) {
		if ((size_t)call->args[1] < CLONE_ARGS_SIZE_VER0 ||
		    (!call->trampoline->checks_pointers &&
		     !tk_is_readable(args, CLONE_ARGS_SIZE_VER0)))
			return false;
		*out = (struct request){args->flags, args->stack, args->stack + args->stack_size,
					args->tls, args->child_tid};
	} else if ((int)call->number == SYS_clone) {
		*out = (struct request){(uint32_t)call->args[0], 0, (uintptr_t)call->args[1],
					(uintptr_t)call->args[TK_CLONE_TLS_ARGUMENT],
					(uintptr_t)call->args[TK_CLONE_CHILD_TID_ARGUMENT]};
	} else {
		*out = (struct request){0};
	}
	return true;
}

// glibc keeps a thread's id in its descriptor, next to the thread pointer.
TK_INLINE bool is_pthread(const struct request *request)
{
	return (request->flags & PTHREAD_FLAGS) == PTHREAD_FLAGS &&
	       request->child_tid - request->tls + TK_PAGE_BYTES < 2 * (uintptr_t)TK_PAGE_BYTES;
}

TK_INTERCEPT static bool make_process(struct tk_syscall *call, const struct request *request)
{
	struct tk_agent_thread *thread = tk_thread_of_caller();
	struct tk_fork child = {thread, request->stack_low, request->stack_high,
				.has_tls = !(request->flags & CLONE_SETTLS) &&
					   (!thread || thread->has_own_tls)};
	if (tk_call_is_forbidden(SYS_rt_sigprocmask) || tk_call_is_forbidden((int)call->number)) {
		tk_memory_may_be_shared = true;
		return false;
	}
	// None of the program's handlers may write to its parent's rings meanwhile.
	uint64_t mask = tk_mask_set_real(UINT64_MAX);
	if (tk_syscall_clone(call, NULL, NULL)) {
		tk_mask_set_real(mask);
		return true;
	}
	atomic_store(tk_session.recording, false);
	tk_threads_may_lack_own_tls |= !child.has_tls;
	tk_confinement_note_fork();
	tk_work_stack_note_fork();
	tk_on_work_stack_of(thread, tk_fork_begin_child, &child);
	tk_work_stack_unblock_after_start(mask);
	return true;
}

static void attach(void *thread)
{
	tk_thread_attach(thread);
}

// The first code of a new thread. It then goes on as if from its own system call instruction.
TK_INTERCEPT static _Noreturn void begin_thread(void *state, uintptr_t sp)
{
	struct tk_agent_thread *thread = state;
	struct tk_syscall call = thread->start.call;
	call.sp = sp;
	call.number = 0;
	tk_signal_stack_install(thread);
	tk_on_work_stack_of(thread, attach, thread);
	if (!thread->blocks_all)
		tk_mask_set_real(thread->start.mask);
	tk_syscall_leave(&call);
}

// A new thread inherits the perf event, whose signal needs the agent's stack.
static void miss_thread(void *obstacle)
{
	if (tk_session.shared->perf_off)
		tk_session.shared->threads_missed++;
	else
		tk_withdraw((enum tk_obstacle)(uintptr_t)obstacle);
}

static void take_state(void *out)
{
	struct tk_agent_thread *thread = *(struct tk_agent_thread **)out = tk_pool_take();
	if (thread)
		thread->stack_bytes = 0;
	else
		miss_thread((void *)TK_OBSTACLE_NO_RESOURCES);
}

TK_INTERCEPT static bool make_thread(struct tk_syscall *call, const struct request *request)
{
	struct tk_agent_thread *creator = tk_thread_of_caller();
	struct tk_agent_thread *thread = creator ? creator->prepared : NULL;
	bool is_prepared = thread;
	if (tk_call_is_forbidden((int)call->number)) {
		thread = NULL;
		if (tk_recording() && tk_session_owns_process())
			tk_on_work_stack(miss_thread, (void *)TK_OBSTACLE_SECCOMP);
	} else if (!thread && tk_threads_are_wanted() && tk_session_owns_process()) {
		tk_on_work_stack(take_state, &thread);
	}
	if (!thread) {
		tk_mask_make_real(creator, TK_SIGNAL_BIT(SIGTRAP));
		return false;
	}

	bool is_blocked = creator && creator->blocks_all;
	uint64_t mask = is_blocked ? UINT64_MAX : tk_mask_set_real(UINT64_MAX);
	thread->start =
		(struct tk_cloned_start){*call, mask, request->stack_low, request->stack_high};
	thread->has_own_tls = is_pthread(request);
	// glibc keeps a thread's descriptor at the top of its stack.
	if (thread->has_own_tls)
		thread->start.stack_high = request->tls;
	tk_mask_believe(thread, 0, 0);
	thread->blocks_all = is_blocked;
	if (!is_blocked)
		thread->start.mask = tk_mask_adopt(thread, mask | tk_mask_blocked(creator, mask));
	thread->lacks_perf = creator ? creator->lacks_perf : tk_session.is_late;
	thread->starting = true;
	thread->created_ns = is_prepared ? thread->created_ns : 0;
	// glibc tries clone3 first, and then clone.
	if (tk_syscall_clone(call, begin_thread, thread) > 0 && is_prepared)
		creator->prepared = NULL;
	else if (call->number < 0 && !is_prepared)
		tk_pool_give(thread);
	if (!is_blocked)
		tk_mask_set_real(mask);
	return true;
}

TK_INTERCEPT bool tk_intercept_clone(struct tk_syscall *call)
{
	struct request request;
	if (!read_request(call, &request))
		return false;
	if (!(request.flags & CLONE_VM))
		return make_process(call, &request);
	if (!(request.flags & CLONE_THREAD))
		tk_memory_may_be_shared = true;
	// A child of vfork has no timers, and its parent waits while it borrows the parent's state.
	if (!is_pthread(&request) && (request.flags & (CLONE_VFORK | CLONE_SETTLS)) != CLONE_VFORK)
		tk_threads_may_lack_own_tls = true;
	return request.flags & CLONE_THREAD && request.stack_high && make_thread(call, &request);
}

static void detach(void *thread)
{
	tk_thread_detach(thread);
}

TK_INTERCEPT bool tk_intercept_exit(struct tk_syscall *call)
{
	struct tk_agent_thread *thread = tk_thread_of_caller();
	if (!thread || tk_call_is_forbidden(SYS_rt_sigprocmask) || !tk_session_owns_process())
		return false;
	// Signals stay blocked, so the signal stack can serve another thread at once.
	tk_mask_set_real(UINT64_MAX);
	tk_on_work_stack_of(thread, detach, thread);
	if ((uintptr_t)thread - tk_stack_pointer() > TK_SIGNAL_STACK_BYTES)
		tk_pool_give(thread);
	return false;
}
