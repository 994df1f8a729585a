// Shares the alternate signal stack between the agent and the program.
#include "agent/signals/alternate_stack.h"

#include <errno.h>
#include <setjmp.h>

#include "agent/api/label_jumps.h"
#include "agent/hooks/hook.h"

enum {
	SMALLEST_STACK_BYTES = 2048, // The kernel's MINSIGSTKSZ.
};
#define DISARM_ON_ENTRY ((int)(1U << 31)) // SS_AUTODISARM

static bool holds(const stack_t *stack, uintptr_t sp)
{
	return sp > (uintptr_t)stack->ss_sp && sp - (uintptr_t)stack->ss_sp <= stack->ss_size;
}

void tk_signal_stack_install(struct tk_agent_thread *thread)
{
	stack_t ours = {.ss_sp = tk_signal_stack_of(thread), .ss_size = TK_SIGNAL_STACK_BYTES};
	thread->program_signal_stack = (stack_t){.ss_flags = SS_DISABLE};
	tk_syscall(SYS_sigaltstack, &ours, &thread->program_signal_stack);
}

bool tk_signal_stack_remove(struct tk_agent_thread *thread)
{
	return !tk_syscall(SYS_sigaltstack, &thread->program_signal_stack, NULL);
}

void tk_signal_stack_run(tk_signal_handler *handler, bool wants_alternate, int number,
			 siginfo_t *info, ucontext_t *context)
{
	const struct tk_agent_thread *thread = tk_thread_of_context(context);
	uintptr_t sp = tk_context_sp(context);
	// If the signal interrupted another on its way off the agent's stack, it must not take the
	// place that the other has chosen.
	if (!thread || !holds(&context->uc_stack, (uintptr_t)context) ||
	    holds(&context->uc_stack, sp)) {
		tk_check_alignment(context, true);
		handler(number, info, context);
		return;
	}
	const stack_t *own = &thread->program_signal_stack;
	uintptr_t top = wants_alternate && own->ss_size && !holds(own, sp)
				? (uintptr_t)own->ss_sp + own->ss_size
				: sp - TK_RED_ZONE_BYTES;
	tk_enter_handler_on(top, (uintptr_t)thread, handler, number, info, context);
}

static int fail(int code)
{
	errno = code;
	return -1;
}

static int change_stack(stack_t *own, stack_t wanted)
{
	int mode = wanted.ss_flags & ~DISARM_ON_ENTRY;
	if (holds(own, tk_stack_pointer()) && !(own->ss_flags & DISARM_ON_ENTRY))
		return fail(EPERM);
	if (mode && mode != SS_DISABLE && mode != SS_ONSTACK)
		return fail(EINVAL);
	if (mode != SS_DISABLE && wanted.ss_size < SMALLEST_STACK_BYTES)
		return fail(ENOMEM);

	// A signal may come at any moment, and looks at the size first.
	own->ss_size = 0;
	atomic_signal_fence(memory_order_seq_cst);
	own->ss_sp = mode == SS_DISABLE ? NULL : wanted.ss_sp;
	own->ss_flags = wanted.ss_flags & ~SS_ONSTACK;
	atomic_signal_fence(memory_order_seq_cst);
	own->ss_size = mode == SS_DISABLE ? 0 : wanted.ss_size;
	return 0;
}

TK_HOOK(int, sigaltstack, (const stack_t *wanted, stack_t *old))
{
	struct tk_agent_thread *thread = tk_this_thread;
	if (!thread || (wanted && !tk_session_owns_process()))
		return TK_REAL(sigaltstack)(wanted, old);

	stack_t before = thread->program_signal_stack;
	if (holds(&before, tk_stack_pointer()))
		before.ss_flags |= SS_ONSTACK;
	if (wanted && change_stack(&thread->program_signal_stack, *wanted))
		return -1;
	if (old)
		*old = before;
	return 0;
}

// The fortified longjmp allows a jump to a lower address only if the kernel says that the thread is
// on its alternate stack.
TK_HOOK(void, __longjmp_chk, (sigjmp_buf target, int value))
{
	const struct tk_agent_thread *thread = tk_this_thread;
	if (thread && holds(&thread->program_signal_stack, tk_stack_pointer()))
		siglongjmp(target, value);
	tk_labels_before_longjmp(target);
	TK_REAL(__longjmp_chk)(target, value);
}
