// Keeps SIGTRAP unblocked, while the program sees the mask that it asked for.
#include "agent/signals/mask.h"

#include "agent/clock.h"
#include "agent/hooks/hook.h"
#include "agent/signals/signals.h"
#include "agent/signals/tick.h"
#include "agent/thread.h"

#define THREAD_LOCAL static __thread __attribute__((tls_model("initial-exec")))

enum {
	LONGEST_SPIN_NS = 3 * 1000 * 1000,
};

static _Atomic bool enabled;

THREAD_LOCAL bool trap_blocked;
// The signals that were blocked along with SIGTRAP. siglongjmp, setcontext and the return from a
// handler restore a mask unseen; if one of these is unblocked, then SIGTRAP was too.
THREAD_LOCAL uint64_t blocked_with_trap;

static uint64_t change_real_mask(int how, uint64_t signals)
{
	uint64_t old = 0;
	tk_syscall(SYS_rt_sigprocmask, how, &signals, &old, sizeof old);
	return old;
}

// Those that a mask can hold: not SIGKILL and SIGSTOP, nor libc's own two.
static uint64_t blockable(uint64_t signals)
{
	return signals & ~(UINT64_C(1) << (SIGKILL - 1) | UINT64_C(1) << (SIGSTOP - 1) |
			   UINT64_C(3) << (TK_TICK_SIGNAL - 2) | TK_TRAP_BIT);
}

void tk_mask_enable(void)
{
	enabled = true;
}

bool tk_mask_blocked_trap(uint64_t real)
{
	return trap_blocked && (real & blocked_with_trap) == blocked_with_trap;
}

bool tk_mask_blocks_trap(void)
{
	return trap_blocked && tk_mask_blocked_trap(change_real_mask(SIG_BLOCK, 0));
}

void tk_mask_adopt(bool blocked)
{
	uint64_t real = enabled || blocked ? change_real_mask(SIG_BLOCK, 0) : 0;
	if (!blocked && !(real & TK_TRAP_BIT))
		return;
	blocked_with_trap = blockable(real);
	trap_blocked = true;
	if (real & TK_TRAP_BIT)
		change_real_mask(SIG_UNBLOCK, TK_TRAP_BIT);
}

void tk_mask_adopt_saved(uint64_t *mask)
{
	if (!(*mask & TK_TRAP_BIT))
		return;
	blocked_with_trap = blockable(*mask);
	trap_blocked = true;
	*mask &= ~TK_TRAP_BIT;
}

// The next sample is then a whole period away, and exec comes long before that.
static void spin_until_sampled(void)
{
	const struct tk_agent_thread *thread = tk_this_thread;
	if (!thread || !tk_recording() || tk_session.shared->perf_off)
		return;
	uint32_t traps = thread->traps;
	uint64_t end_ns = tk_clock_ns(CLOCK_THREAD_CPUTIME_ID) + LONGEST_SPIN_NS;
	while (thread->traps == traps && tk_clock_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
		for (int i = 0; i < 20000 && thread->traps == traps; i++)
			continue;
}

static void discard_pending_sample(void)
{
	siginfo_t info = {0};
	uint64_t trap = TK_TRAP_BIT;
	if (tk_syscall(SYS_rt_sigtimedwait, &trap, &info, &(struct timespec){0}, sizeof trap) ==
		    SIGTRAP &&
	    !tk_signals_is_sample(&info))
		tk_signals_send_again(&info);
}

bool tk_mask_hand_over(bool replaces_image)
{
	uint64_t real = enabled ? change_real_mask(SIG_BLOCK, 0) : 0;
	if (!(real & TK_TRAP_BIT) && !tk_mask_blocked_trap(real))
		return false;
	bool sampled = tk_session_owns_process();
	if (sampled && replaces_image && !(real & TK_TRAP_BIT))
		spin_until_sampled();
	change_real_mask(SIG_BLOCK, TK_TRAP_BIT);
	if (sampled && replaces_image)
		discard_pending_sample();
	return sampled;
}

typedef int mask_function(int how, const sigset_t *wanted, sigset_t *old);

static int change_mask(mask_function *real, int how, const sigset_t *wanted, sigset_t *old)
{
	tk_tick_keep_handler();
	uint64_t signals = wanted ? wanted->__val[0] : 0;
	bool names_trap = signals & TK_TRAP_BIT;
	bool known_how = how == SIG_BLOCK || how == SIG_UNBLOCK || how == SIG_SETMASK;
	if (!enabled || (!trap_blocked && !names_trap) || (wanted && !known_how))
		return real(how, wanted, old);

	uint64_t before = change_real_mask(SIG_BLOCK, 0);
	bool was_blocked = tk_mask_blocked_trap(before);
	sigset_t passed = {{signals}};
	// A child of vfork is not sampled, and shares these variables with its parent.
	if (wanted && tk_session_owns_process()) {
		uint64_t after = how == SIG_BLOCK     ? before | signals
				 : how == SIG_UNBLOCK ? before & ~signals
						      : signals;
		// The change may deliver a pending SIGTRAP, whose handler must find the new state.
		trap_blocked = false;
		blocked_with_trap = blockable(was_blocked ? after & blocked_with_trap : after);
		trap_blocked = names_trap ? how != SIG_UNBLOCK : was_blocked && how != SIG_SETMASK;
		if (how != SIG_UNBLOCK)
			passed.__val[0] &= ~TK_TRAP_BIT;
	}
	int result = real(how, wanted ? &passed : NULL, old);
	if (!result && old && was_blocked)
		old->__val[0] |= TK_TRAP_BIT;
	return result;
}

// Like libc, this never blocks the tick's signal.
static int set_kernel_mask(int how, const sigset_t *wanted, sigset_t *old)
{
	uint64_t signals = wanted ? wanted->__val[0] & ~(UINT64_C(1) << (TK_TICK_SIGNAL - 1)) : 0;
	long result =
		tk_syscall(SYS_rt_sigprocmask, how, wanted ? &signals : NULL, old, sizeof signals);
	if (result)
		errno = (int)-result;
	return result ? -1 : 0;
}

int tk_mask_change_directly(int how, const uint64_t *wanted, uint64_t *old)
{
	return change_mask(set_kernel_mask, how, (const sigset_t *)wanted, (sigset_t *)old);
}

TK_HOOK(int, sigprocmask, (int how, const sigset_t *wanted, sigset_t *old))
{
	return change_mask(TK_REAL(sigprocmask), how, wanted, old);
}

TK_HOOK(int, pthread_sigmask, (int how, const sigset_t *wanted, sigset_t *old))
{
	return change_mask(TK_REAL(pthread_sigmask), how, wanted, old);
}

// libc's older calls go straight to the kernel.
static int change_short_mask(int how, int signals)
{
	sigset_t wanted = {{(unsigned)signals}}, old;
	return hook_sigprocmask(how, &wanted, &old) ? -1 : (int)old.__val[0];
}

TK_HOOK(int, sigblock, (int signals))
{
	return change_short_mask(SIG_BLOCK, signals);
}

TK_HOOK(int, sigsetmask, (int signals))
{
	return change_short_mask(SIG_SETMASK, signals);
}

TK_HOOK(int, sighold, (int number))
{
	if (number != SIGTRAP)
		return TK_REAL(sighold)(number);
	return hook_sigprocmask(SIG_BLOCK, &(sigset_t){{TK_TRAP_BIT}}, NULL);
}

TK_HOOK(int, sigrelse, (int number))
{
	if (number != SIGTRAP)
		return TK_REAL(sigrelse)(number);
	return hook_sigprocmask(SIG_UNBLOCK, &(sigset_t){{TK_TRAP_BIT}}, NULL);
}
