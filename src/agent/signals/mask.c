// Stands in for rt_sigprocmask.
#include "agent/signals/mask.h"

#include "agent/patch/site.h"
#include "agent/session/modules.h"
#include "agent/system/arguments.h"

_Atomic uint64_t tk_agent_signals;

TK_INLINE uint64_t change_real_mask(int how, uint64_t signals)
{
	uint64_t old = 0;
	tk_syscall(SYS_rt_sigprocmask, how, &signals, &old, sizeof old);
	return old;
}

// A child of vfork borrows its parent's state. It has no timers, so its mask can be made real,
// once.
TK_INTERCEPT static bool is_child_of_vfork(struct tk_agent_thread *thread)
{
	if (tk_session_owns_process())
		return false;
	pid_t pid = (pid_t)tk_syscall(SYS_getpid);
	if (thread->mask.blocked && thread->child_with_real_mask != pid)
		change_real_mask(SIG_BLOCK,
				 tk_mask_blocked(thread, change_real_mask(SIG_BLOCK, 0)));
	thread->child_with_real_mask = pid;
	return true;
}

TK_INTERCEPT uint64_t tk_mask_as_program_sees(struct tk_agent_thread *thread)
{
	bool is_real = !thread || !thread->mask.blocked || is_child_of_vfork(thread);
	uint64_t real = change_real_mask(SIG_BLOCK, 0);
	return is_real ? real : real | tk_mask_blocked(thread, real);
}

TK_INTERCEPT void tk_mask_make_real(struct tk_agent_thread *thread, uint64_t signals)
{
	if (!thread || !(thread->mask.blocked & signals) || is_child_of_vfork(thread))
		return;
	struct tk_believed_mask believed = tk_mask_believed(thread, change_real_mask(SIG_BLOCK, 0));
	change_real_mask(SIG_BLOCK, believed.blocked & signals);
	tk_mask_believe(thread, believed.blocked & ~signals, believed.blocked_with);
}

TK_INTERCEPT void tk_mask_take_over(struct tk_agent_thread *thread)
{
	uint64_t real = thread ? change_real_mask(SIG_BLOCK, 0) : 0;
	if (thread && real & tk_agent_signals && tk_session_owns_process())
		change_real_mask(SIG_SETMASK, tk_mask_adopt(thread, real));
}

// A handler that comes meanwhile changes it too.
TK_INLINE void store_mask(struct tk_agent_thread *thread, struct tk_believed_mask mask)
{
	volatile struct tk_believed_mask *stored = &thread->mask;
	while (stored->blocked != mask.blocked || stored->blocked_with != mask.blocked_with) {
		stored->blocked = 0;
		stored->blocked_with = mask.blocked_with;
		stored->blocked = mask.blocked;
	}
}

// glibc blocks every signal for a moment, as around clone, with a constant of its own. A sample can
// wait that long.
TK_INLINE bool is_libcs_brief_block(const struct tk_syscall *call, uint64_t signals)
{
	if (signals != UINT64_MAX || !call->trampoline->checks_pointers ||
	    (int)call->args[0] == SIG_UNBLOCK)
		return false;
	const struct tk_module *libc = tk_module_find(call->pc);
	return libc && (uintptr_t)call->args[1] - libc->first_page < libc->end - libc->first_page;
}

TK_INTERCEPT bool tk_intercept_sigprocmask(struct tk_syscall *call)
{
	int how = (int)call->args[0];
	const uint64_t *wanted = (const uint64_t *)call->args[1];
	uint64_t *old = (uint64_t *)call->args[2];
	if (call->args[3] != sizeof *wanted ||
	    (wanted && how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK) ||
	    (wanted && !call->trampoline->checks_pointers &&
	     !tk_is_readable(wanted, sizeof *wanted)))
		return false;
	uint64_t signals = wanted ? *wanted : 0, named = signals & tk_agent_signals;
	struct tk_agent_thread *thread = tk_thread_of_caller();
	if (!thread)
		return false;
	thread->blocks_all = !thread->mask.blocked && is_libcs_brief_block(call, signals);
	if (thread->blocks_all || (!thread->mask.blocked && !named) || is_child_of_vfork(thread))
		return false;

	struct tk_believed_mask earlier = thread->mask;
	atomic_signal_fence(memory_order_seq_cst);
	// If a handler has returned, what was believed outside it counts again.
	if (TK_UNLIKELY(thread->mask_outside_handler.blocked)) {
		uint64_t real = change_real_mask(SIG_BLOCK, 0);
		earlier = tk_mask_believed(thread, real);
		// One that unblocks any of its own mask is most likely about to jump out.
		uint64_t unblocked = !wanted || how == SIG_BLOCK ? 0
				     : how == SIG_UNBLOCK        ? signals
								 : ~signals;
		if (!tk_mask_holds(&thread->mask, real) ||
		    unblocked & (earlier.blocked | earlier.blocked_with))
			tk_mask_believe(thread, earlier.blocked, earlier.blocked_with);
	}
	how = wanted ? how : SIG_BLOCK;
	uint64_t passed = how == SIG_UNBLOCK ? signals : signals & ~named;
	uint64_t others = signals & ~(named | TK_SIGNAL_BIT(SIGKILL) | TK_SIGNAL_BIT(SIGSTOP));
	struct tk_believed_mask later = {named, others};
	if (how == SIG_UNBLOCK)
		later = (struct tk_believed_mask){earlier.blocked & ~signals,
						  earlier.blocked_with & ~signals};
	// Unblocking may run a handler, which must find the new state, and may never return.
	if (how != SIG_BLOCK)
		store_mask(thread, later);
	uint64_t before = 0;
	call->number = tk_syscall6(SYS_rt_sigprocmask, how, (long)&passed,
				   (long)(old ? old : &before), sizeof passed, 0, 0);
	// With a bad address for the old mask, the call fails but still has its effect.
	if (old)
		before = call->number ? change_real_mask(SIG_BLOCK, 0) | signals : *old;
	uint64_t was_blocked = tk_mask_holds(&earlier, before) ? earlier.blocked : 0;
	if (old && !call->number)
		*old |= was_blocked;

	if (how == SIG_UNBLOCK && !was_blocked)
		later.blocked = 0;
	else if (how == SIG_BLOCK)
		later = (struct tk_believed_mask){
			was_blocked | named,
			was_blocked ? earlier.blocked_with : (before & ~tk_agent_signals) | others};
	store_mask(thread, later);
	return true;
}
