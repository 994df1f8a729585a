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

// Which of the agent's signals the program believes that the thread blocks, when its real mask is
// `real`. The return from a handler restores a mask unseen. If that has unblocked one of the
// signals that were blocked along with them, then it has unblocked these too.
TK_INLINE uint64_t tk_mask_blocked(const struct tk_agent_thread *thread, uint64_t real)
{
	return thread && (real & thread->blocked_with) == thread->blocked_with ? thread->blocked
									       : 0;
}

// The same, for a caller that will now really block them.
TK_INLINE uint64_t tk_mask_take_blocked(struct tk_agent_thread *thread, uint64_t real)
{
	uint64_t blocked = tk_mask_blocked(thread, real);
	thread->blocked = 0;
	return blocked;
}

// The reverse: notes the agent's signals in `real` as blocked, and returns the mask without them.
TK_INLINE uint64_t tk_mask_adopt(struct tk_agent_thread *thread, uint64_t real)
{
	uint64_t blocked = tk_mask_blocked(thread, real) | (real & tk_agent_signals);
	real &= ~tk_agent_signals;
	thread->blocked_with = real & ~(TK_SIGNAL_BIT(SIGKILL) | TK_SIGNAL_BIT(SIGSTOP));
	thread->blocked = blocked;
	return real;
}

// These three are about the calling thread, whose state may be NULL.
uint64_t tk_mask_as_program_sees(struct tk_agent_thread *thread);
// Really blocks those of `signals` that the program believes blocked, for a child to inherit.
void tk_mask_make_real(struct tk_agent_thread *thread, uint64_t signals);
// Unblocks the agent's signals again.
void tk_mask_take_over(struct tk_agent_thread *thread);

bool tk_intercept_sigprocmask(struct tk_syscall *call);
