// These calls bypass tk_syscall, which refuses every call after a withdrawal.
#include "agent/signals/thread_settings.h"

#include "agent/signals/mask.h"

struct tk_agent_thread *_Atomic tk_withdrawing_thread;

TK_INLINE void set_programs_stack(const struct tk_agent_thread *thread)
{
	tk_syscall6(SYS_sigaltstack, (long)&thread->program_signal_stack, 0, 0, 0, 0, 0);
}

TK_INTERCEPT uint64_t tk_thread_settings_give_back(struct tk_agent_thread *thread, uint64_t mask)
{
	// In any other, the filter that caused the withdrawal may be in force by now.
	if (thread == tk_withdrawing_thread)
		set_programs_stack(thread);
	return mask | tk_mask_take_blocked(thread, mask);
}

TK_INTERCEPT void tk_thread_settings_restore_stack(void)
{
	stack_t real = {0};
	tk_syscall6(SYS_sigaltstack, 0, (long)&real, 0, 0, 0, 0);
	const struct tk_agent_thread *thread = tk_thread_of_signal_stack(&real);
	if (thread)
		set_programs_stack(thread);
}

TK_INTERCEPT void tk_thread_settings_restore_mask(void)
{
	struct tk_agent_thread *thread = tk_threads_may_lack_own_tls ? NULL : tk_this_thread;
	if (!thread || !thread->mask.blocked)
		return;
	uint64_t real = 0;
	tk_syscall6(SYS_rt_sigprocmask, SIG_BLOCK, 0, (long)&real, sizeof real, 0, 0);
	uint64_t blocked = tk_mask_take_blocked(thread, real);
	tk_syscall6(SYS_rt_sigprocmask, SIG_BLOCK, (long)&blocked, 0, sizeof blocked, 0, 0);
}
