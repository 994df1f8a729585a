// A thread's signal stack serves as its work stack. Threads that have none take turns on one.
#include "agent/signals/work_stack.h"

#include "agent/signals/alternate_stack.h"
#include "agent/signals/mask.h"
#include "agent/signals/thread_settings.h"

static _Alignas(64) char spare_stack[64 << 10];
static _Atomic bool spare_is_taken;

TK_INTERCEPT void tk_on_work_stack_of(struct tk_agent_thread *thread, void (*function)(void *),
				      void *argument)
{
	uintptr_t sp = tk_stack_pointer();
	uintptr_t top = thread ? (uintptr_t)thread : (uintptr_t)spare_stack + sizeof spare_stack;
	bool is_on_one = sp - (uintptr_t)spare_stack < sizeof spare_stack ||
			 (thread && top - sp <= TK_SIGNAL_STACK_BYTES);
	if (is_on_one || thread) {
		tk_call_keeping_registers(is_on_one ? 0 : top, function, argument);
		return;
	}
	while (atomic_exchange(&spare_is_taken, true))
		tk_syscall(SYS_sched_yield);
	tk_call_keeping_registers(top, function, argument);
	spare_is_taken = false;
}

TK_INTERCEPT bool tk_on_work_stack(void (*function)(void *), void *argument)
{
	if (tk_call_is_forbidden(SYS_rt_sigprocmask))
		return false;
	uint64_t mask = tk_mask_set_real(UINT64_MAX);
	struct tk_agent_thread *thread = tk_thread_of_caller();
	tk_on_work_stack_of(thread, function, argument);
	tk_mask_set_real(thread && !tk_intercepting ? tk_thread_settings_give_back(thread, mask)
						    : mask);
	return true;
}

TK_INTERCEPT void tk_work_stack_unblock_after_start(uint64_t mask)
{
	struct tk_agent_thread *thread = tk_thread_of_caller();
	if (thread && !tk_intercepting)
		mask = tk_thread_settings_give_back(thread, mask);
	else if (thread)
		mask = tk_agent_signals ? tk_mask_adopt(thread, mask)
					: mask | tk_mask_take_blocked(thread, mask);
	tk_mask_set_real(mask);
}

TK_INTERCEPT void tk_work_stack_note_fork(void)
{
	spare_is_taken = false;
}
