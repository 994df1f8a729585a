// Stands between the program and its signal handlers.
#include "agent/signals/signals.h"

#include "agent/hooks/hook.h"
#include "agent/sampler.h"
#include "agent/signals/alternate_stack.h"
#include "agent/signals/go_runtime.h"
#include "agent/signals/mask.h"
#include "wire/perf_timer.h"

enum {
	TRAP_FROM_PERF = 6, // TRAP_PERF
	// Flags that the agent's SIGTRAP action decides for itself.
	STAND_IN_FLAGS = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESETHAND,
};

// What the program set, where the kernel was told otherwise.
struct program_action {
	tk_signal_handler *_Atomic handler;
	int flags;
	uint64_t mask;
	void *real_handler; // The rest counts only while the kernel has this handler.
};

static struct program_action actions[NSIG];
static _Atomic bool trap_taken;

static int real_sigaction(int number, const struct sigaction *wanted, struct sigaction *old);

static bool is_function(const void *handler)
{
	return handler != SIG_DFL && handler != SIG_IGN;
}

// The process goes on with the POSIX timer alone. The recorder sees this and closes the event.
static void give_up_perf(void)
{
	if (tk_recording())
		tk_session.shared->perf_off = true;
}

TK_SIGSAFE bool tk_signals_is_sample(const siginfo_t *info)
{
	// si_perf_data, which libc does not name, follows the address.
	return info->si_code == TRAP_FROM_PERF &&
	       ((const uint64_t *)&info->si_addr)[1] == TK_PERF_COOKIE;
}

void tk_signals_send_again(const siginfo_t *info)
{
	// The kernel takes any siginfo from a thread that names itself, and then finds its process.
	long tid = tk_syscall(SYS_gettid);
	if (info->si_code == SI_USER || info->si_code == SI_QUEUE)
		tk_syscall(SYS_rt_sigqueueinfo, tid, SIGTRAP, info);
	else
		tk_syscall(SYS_rt_tgsigqueueinfo, tk_syscall(SYS_getpid), tid, SIGTRAP, info);
}

// Does what the kernel would have done with a SIGTRAP that is not a sample.
__attribute__((noinline)) static void tk_signals_pass_trap(siginfo_t *info, ucontext_t *context)
{
	struct program_action *action = &actions[SIGTRAP];
	tk_signal_handler *handler = action->handler;
	uint64_t *mask = &context->uc_sigmask.__val[0];
	bool blocked = tk_mask_blocked_trap(*mask);
	bool from_instruction = info->si_code > 0 && info->si_code != TRAP_FROM_PERF;

	if (blocked && !from_instruction) {
		// It must now really wait, and samples with it.
		give_up_perf();
		*mask |= TK_TRAP_BIT;
		tk_signals_send_again(info);
	} else if (blocked || !is_function(handler)) {
		tk_syscall(SYS_rt_sigaction, SIGTRAP, &(struct tk_kernel_action){0}, NULL,
			   sizeof *mask);
		tk_signals_send_again(info);
	} else {
		if (action->flags & SA_RESETHAND)
			action->handler = NULL;
		// SIGTRAP is really blocked for as long as the handler runs, so it cannot nest.
		uint64_t during =
			*mask | action->mask | (action->flags & SA_NODEFER ? 0 : TK_TRAP_BIT);
		tk_syscall(SYS_rt_sigprocmask, SIG_SETMASK, &during, NULL, sizeof during);
		tk_signal_stack_run(handler, action->flags & SA_ONSTACK, SIGTRAP, info, context);
	}
}

TK_SIGSAFE static void on_trap(int number, siginfo_t *info, void *context)
{
	tk_check_alignment(context, false);
	if (TK_LIKELY(tk_signals_is_sample(info)))
		tk_sample_trap(context);
	else
		tk_signals_pass_trap(info, context);
}

static void on_alternate_stack(int number, siginfo_t *info, void *context)
{
	tk_check_alignment(context, false);
	tk_signal_stack_run(actions[number].handler, true, number, info, context);
}

static struct sigaction stand_in_for(int number, struct sigaction action)
{
	if (number == SIGTRAP && trap_taken) {
		if (action.sa_handler == SIG_IGN) {
			give_up_perf();
			return action;
		}
		// A sample that finds the thread about to restart a call must not stop that.
		if (!is_function(action.sa_handler))
			action.sa_flags |= SA_RESTART;
		action.sa_sigaction = on_trap;
		action.sa_flags = (action.sa_flags & ~STAND_IN_FLAGS) | SA_SIGINFO | SA_ONSTACK;
		action.sa_mask.__val[0] = UINT64_MAX;
	} else if (is_function(action.sa_handler)) {
		// Go asks the kernel for the alternate stack, and aborts if it finds itself on
		// another.
		if (action.sa_flags & SA_ONSTACK && tk_is_go_library(action.sa_handler))
			return action;
		if (trap_taken)
			action.sa_mask.__val[0] &= ~TK_TRAP_BIT;
		if (action.sa_flags & SA_ONSTACK) {
			action.sa_sigaction = on_alternate_stack;
			action.sa_flags |= SA_SIGINFO;
		}
	}
	return action;
}

static void show_as_set(const struct program_action *set, int number, struct sigaction *action)
{
	if ((void *)action->sa_handler != set->real_handler || !is_function(action->sa_handler))
		return;
	const int own_flags = STAND_IN_FLAGS | (number == SIGTRAP ? SA_RESTART : 0);
	const uint64_t own_bits = action->sa_sigaction == on_trap ? UINT64_MAX : TK_TRAP_BIT;
	action->sa_sigaction = set->handler;
	action->sa_flags = (action->sa_flags & ~own_flags) | (set->flags & own_flags);
	action->sa_mask.__val[0] &= ~own_bits | set->mask;
	action->sa_mask.__val[0] |= set->mask & TK_TRAP_BIT;
}

static void remember(int number, const struct sigaction *wanted, const struct sigaction *real)
{
	// A signal that is on its way to a stand-in must still find a function.
	if (number != SIGTRAP && !is_function(wanted->sa_handler))
		return;
	struct program_action *action = &actions[number];
	action->flags = wanted->sa_flags;
	action->mask = wanted->sa_mask.__val[0];
	action->real_handler = real->sa_handler;
	action->handler = wanted->sa_handler == SIG_IGN ? NULL : wanted->sa_sigaction;
}

TK_HOOK(int, sigaction, (int number, const struct sigaction *wanted, struct sigaction *old))
{
	if (number <= 0 || number >= NSIG || !tk_session.number)
		return real_sigaction(number, wanted, old);

	struct program_action before = actions[number];
	struct sigaction real;
	// A child of vfork is not sampled, and shares `actions` with its parent.
	if (wanted && tk_session_owns_process()) {
		real = stand_in_for(number, *wanted);
		remember(number, wanted, &real);
		wanted = &real;
	}
	int result = real_sigaction(number, wanted, old);
	if (!result && old)
		show_as_set(&before, number, old);
	return result;
}

int tk_signals_set_action(int number, const struct sigaction *wanted, struct sigaction *old)
{
	return hook_sigaction(number, wanted, old);
}

TK_HOOK(int, __sigaction, (int number, const struct sigaction *wanted, struct sigaction *old))
{
	return hook_sigaction(number, wanted, old);
}

static int real_sigaction(int number, const struct sigaction *wanted, struct sigaction *old)
{
	return TK_REAL(sigaction)(number, wanted, old);
}

bool tk_signals_trap_is_ignored(void)
{
	struct sigaction action;
	return !real_sigaction(SIGTRAP, NULL, &action) && action.sa_handler == SIG_IGN;
}

void tk_signals_take_trap(void)
{
	struct sigaction action;
	hook_sigaction(SIGTRAP, NULL, &action);
	trap_taken = true;
	hook_sigaction(SIGTRAP, &action, NULL);
	tk_mask_enable();
	tk_mask_adopt(false);
}

// libc's simpler calls do not go through the hook on sigaction.
static sighandler_t set_handler(sighandler_t (*real)(int, sighandler_t), int flags, int number,
				sighandler_t handler)
{
	struct sigaction old;
	if (handler == SIG_ERR || hook_sigaction(number, NULL, &old))
		return real(number, handler);
	if (number == SIGTRAP && handler != SIG_HOLD) {
		struct sigaction wanted = {.sa_handler = handler, .sa_flags = flags};
		wanted.sa_mask.__val[0] = flags & SA_RESTART ? TK_TRAP_BIT : 0;
		return hook_sigaction(number, &wanted, NULL) ? SIG_ERR : old.sa_handler;
	}
	sighandler_t previous = real(number, handler);
	if (handler != SIG_HOLD && actions[number].real_handler == handler &&
	    tk_session_owns_process())
		actions[number].real_handler = NULL;
	return previous == SIG_ERR || previous == SIG_HOLD ? previous : old.sa_handler;
}

#define HANDLER_HOOK(name, flags)                                          \
	TK_HOOK(sighandler_t, name, (int number, sighandler_t handler))    \
	{                                                                  \
		return set_handler(TK_REAL(name), flags, number, handler); \
	}

HANDLER_HOOK(signal, SA_RESTART)
HANDLER_HOOK(bsd_signal, SA_RESTART)
HANDLER_HOOK(ssignal, SA_RESTART)
HANDLER_HOOK(sysv_signal, SA_RESETHAND | SA_NODEFER)
HANDLER_HOOK(__sysv_signal, SA_RESETHAND | SA_NODEFER)
HANDLER_HOOK(sigset, 0)

TK_HOOK(int, sigignore, (int number))
{
	return hook_sigaction(number, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
}
