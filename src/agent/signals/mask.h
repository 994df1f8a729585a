// Keeps the agent's signals unblocked, while the program sees the mask that it asked for.
//
// A sample's signal that was really blocked would stay pending. It would then interrupt ppoll, come
// out of sigwait, or kill the next image after exec.
#pragma once

#include "agent/session/thread.h"
#include "agent/system/cpu.h"

#define TK_SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))

// The signals that have the agent's handler. See signals/actions.h.
extern _Atomic uint64_t tk_agent_signals;

// Sets the kernel's mask for the calling thread, and returns the old one.
TK_INLINE uint64_t tk_mask_set_real(uint64_t mask)
{
	uint64_t old = 0;
	tk_syscall6(SYS_rt_sigprocmask, SIG_SETMASK, (long)&mask, (long)&old, sizeof mask, 0, 0);
	return old;
}

// The return from a handler restores a mask unseen. If that has unblocked one of the signals that
// were blocked along with the agent's, then it has unblocked those too.
TK_INLINE bool tk_mask_holds(const struct tk_believed_mask *mask, uint64_t real)
{
	return (real & mask->blocked_with) == mask->blocked_with;
}

// What the program believes of the thread, when its real mask is `real`.
TK_INLINE struct tk_believed_mask tk_mask_believed(const struct tk_agent_thread *thread,
						   uint64_t real)
{
	const struct tk_believed_mask none = {0};
	if (!thread)
		return none;
	// A handler that comes meanwhile moves the first to the second.
	struct tk_believed_mask mask = thread->mask;
	atomic_signal_fence(memory_order_seq_cst);
	if (!mask.blocked || tk_mask_holds(&mask, real))
		return mask;
	mask = thread->mask_outside_handler;
	return tk_mask_holds(&mask, real) ? mask : none;
}

TK_INLINE uint64_t tk_mask_blocked(const struct tk_agent_thread *thread, uint64_t real)
{
	return tk_mask_believed(thread, real).blocked;
}

TK_INLINE void tk_mask_believe(struct tk_agent_thread *thread, uint64_t blocked, uint64_t with)
{
	thread->mask.blocked = thread->mask_outside_handler.blocked = 0;
	atomic_signal_fence(memory_order_seq_cst);
	thread->mask.blocked_with = with & ~(TK_SIGNAL_BIT(SIGKILL) | TK_SIGNAL_BIT(SIGSTOP));
	atomic_signal_fence(memory_order_seq_cst);
	thread->mask.blocked = blocked;
}

// For a caller that will now really block them.
TK_INLINE uint64_t tk_mask_take_blocked(struct tk_agent_thread *thread, uint64_t real)
{
	uint64_t blocked = tk_mask_blocked(thread, real);
	tk_mask_believe(thread, 0, 0);
	return blocked;
}

// The reverse: notes the agent's signals in `real` as blocked, and returns the mask without them.
TK_INLINE uint64_t tk_mask_adopt(struct tk_agent_thread *thread, uint64_t real)
{
	tk_mask_believe(thread, tk_mask_blocked(thread, real) | (real & tk_agent_signals),
			real & ~tk_agent_signals);
	return real & ~tk_agent_signals;
}

// A handler of the program's is about to run, where the real mask was `before`. The kernel has
// added the signals in `real` to that, and was not told of the agent's in `believed`.
TK_INLINE void tk_mask_enter_handler(struct tk_agent_thread *thread, uint64_t before,
				     uint64_t believed, uint64_t real)
{
	if (!thread || !(thread->mask.blocked | believed))
		return;
	struct tk_believed_mask outside = tk_mask_believed(thread, before);
	real &= ~(TK_SIGNAL_BIT(SIGKILL) | TK_SIGNAL_BIT(SIGSTOP));
	// Unless it really blocks something more, its return could not be told.
	if ((believed | outside.blocked) && real & ~before) {
		tk_mask_believe(thread, outside.blocked | believed, real);
		thread->mask_outside_handler = outside;
	} else if (!tk_mask_holds(&thread->mask, before) &&
		   tk_mask_holds(&thread->mask, before | real)) {
		tk_mask_believe(thread, outside.blocked, outside.blocked_with);
	}
}

// These three are about the calling thread, whose state may be NULL.
uint64_t tk_mask_as_program_sees(struct tk_agent_thread *thread);
// Really blocks those of `signals` that the program believes blocked, for a child to inherit.
void tk_mask_make_real(struct tk_agent_thread *thread, uint64_t signals);
// Unblocks the agent's signals again.
void tk_mask_take_over(struct tk_agent_thread *thread);

bool tk_intercept_sigprocmask(struct tk_syscall *call);
