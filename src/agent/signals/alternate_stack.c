// Shares the alternate signal stack between the agent and the program.
#include "agent/signals/alternate_stack.h"

#include "agent/system/arguments.h"

#define DISARM_ON_ENTRY ((int)(1U << 31)) // SS_AUTODISARM

TK_INLINE bool holds(const stack_t *stack, uintptr_t sp)
{
	return sp > (uintptr_t)stack->ss_sp && sp - (uintptr_t)stack->ss_sp <= stack->ss_size;
}

TK_INTERCEPT void tk_signal_stack_install(struct tk_agent_thread *thread)
{
	stack_t ours = {.ss_sp = tk_signal_stack_of(thread), .ss_size = TK_SIGNAL_STACK_BYTES};
	thread->program_signal_stack = (stack_t){.ss_flags = SS_DISABLE};
	tk_syscall(SYS_sigaltstack, &ours, &thread->program_signal_stack);
}

void tk_signal_stack_run(int number, siginfo_t *info, ucontext_t *context,
			 tk_signal_handler *handler, unsigned long flags, uint64_t mask)
{
	const struct tk_agent_thread *thread = tk_thread_of_context(context);
	uintptr_t sp = tk_context_sp(context);
	if (!thread || !holds(&context->uc_stack, (uintptr_t)context) ||
	    holds(&context->uc_stack, sp)) {
		tk_check_alignment(context, true);
		tk_set_mask_and_enter(number, info, context, handler, mask);
		return;
	}
	const stack_t *own = &thread->program_signal_stack;
	uintptr_t top = flags & SA_ONSTACK && own->ss_size && !holds(own, sp)
				? (uintptr_t)own->ss_sp + own->ss_size
				: sp - TK_RED_ZONE_BYTES;
	tk_enter_handler_on(top, (uintptr_t)thread, number, info, context, handler, mask);
}

TK_INLINE long change_stack(stack_t *own, const stack_t *wanted, uintptr_t sp)
{
	int flags = wanted->ss_flags, mode = flags & ~DISARM_ON_ENTRY;
	size_t size = wanted->ss_size;
	void *start = wanted->ss_sp;
	if (holds(own, sp) && !(own->ss_flags & DISARM_ON_ENTRY))
		return -EPERM;
	if (mode && mode != SS_DISABLE && mode != SS_ONSTACK)
		return -EINVAL;
	if (mode != SS_DISABLE && size < TK_SMALLEST_SIGNAL_STACK_BYTES)
		return -ENOMEM;

	// A signal may come at any moment, and looks at the size first.
	own->ss_size = 0;
	atomic_signal_fence(memory_order_seq_cst);
	own->ss_sp = mode == SS_DISABLE ? NULL : start;
	own->ss_flags = flags & ~SS_ONSTACK;
	atomic_signal_fence(memory_order_seq_cst);
	own->ss_size = mode == SS_DISABLE ? 0 : size;
	return 0;
}

TK_INTERCEPT bool tk_intercept_sigaltstack(struct tk_syscall *call)
{
	const stack_t *wanted = (const stack_t *)call->args[0];
	stack_t *old = (stack_t *)call->args[1];
	struct tk_agent_thread *thread = tk_thread_of_caller();
	if (!thread ||
	    (wanted && (!tk_is_readable(wanted, sizeof *wanted) || !tk_session_owns_process())))
		return false;
	stack_t *own = &thread->program_signal_stack, before = *own;
	if (holds(own, call->sp) && !(own->ss_flags & DISARM_ON_ENTRY))
		before.ss_flags |= SS_ONSTACK;
	call->number = wanted ? change_stack(own, wanted, call->sp) : 0;
	// The kernel finds out whether it can be written.
	if (!call->number && old &&
	    !(call->number = tk_syscall6(SYS_sigaltstack, 0, (long)old, 0, 0, 0, 0)))
		*old = before;
	return true;
}
