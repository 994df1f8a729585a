// Stands in for rt_sigaction, and runs the program's handlers.
#include "agent/signals/actions.h"

#include <sys/resource.h>

#include "agent/patch/site.h"
#include "agent/session/modules.h"
#include "agent/signals/alternate_stack.h"
#include "agent/signals/mask.h"
#include "agent/signals/stand_ins.h"
#include "agent/signals/tick.h"
#include "agent/signals/trap.h"
#include "agent/system/arguments.h"
#include "wire/perf_timer.h"

#define IGNORE ((tk_signal_handler *)(void *)SIG_IGN)

// The flags that a stand-in decides for itself.
#define OWN_FLAGS                                                                       \
	(unsigned long)(unsigned)(SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESETHAND | \
				  SA_RESTART | TK_SA_RESTORER)

enum {
	FEW_PENDING_SIGNALS = 64,
};

struct action {
	tk_signal_handler *agent_handler; // NULL unless the signal brings samples.
	// What the program set last. It counts while the kernel has the agent's handler, and once
	// the kernel has reset a stand-in.
	struct tk_kernel_action program;
	bool differs; // The kernel was given something else.
};

static struct action actions[NSIG];

TK_INLINE bool is_function(tk_signal_handler *handler)
{
	return handler && handler != IGNORE;
}

TK_INLINE long set_real(int number, const struct tk_kernel_action *wanted,
			struct tk_kernel_action *old)
{
	return tk_syscall(SYS_rt_sigaction, number, wanted, old, sizeof(uint64_t));
}

// When RLIMIT_SIGPENDING leaves no room for its siginfo, a signal from tgkill looks like one that
// nobody has sent to the process.
static bool was_sent_to_process(const siginfo_t *info)
{
	struct rlimit limit = {RLIM_INFINITY};
	if (info->si_code == SI_USER && !info->si_pid)
		tk_syscall(SYS_prlimit64, 0, RLIMIT_SIGPENDING, NULL, &limit);
	return limit.rlim_cur >= FEW_PENDING_SIGNALS &&
	       (info->si_code == SI_USER || info->si_code == SI_QUEUE || info->si_code == SI_TIMER);
}

// Makes a signal that the calling thread has taken pending again, for whoever it was sent to. The
// kernel takes any siginfo from a thread that names itself, and then finds its process.
static void send_again(int number, const siginfo_t *info)
{
	long tid = tk_syscall(SYS_gettid);
	if (was_sent_to_process(info))
		tk_syscall(SYS_rt_sigqueueinfo, tid, number, info);
	else
		tk_syscall(SYS_rt_tgsigqueueinfo, tk_syscall(SYS_getpid), tid, number, info);
}

// SIGTRAP is about to be really blocked. A sample would then stay pending, where the program could
// see it, and would swallow the program's own next SIGTRAP. So ticks go on alone.
static void leave_trap_to_program(void)
{
	if (!tk_session_owns_process())
		return;
	// A recorder that is stopped holds the program up only once.
	static _Atomic uint32_t asked_in_session;
	if (tk_session.has_perf_timer && asked_in_session != tk_session.number) {
		tk_session.has_perf_timer = !tk_trap_timer_close();
		asked_in_session = tk_session.number;
	}
	uint64_t trap = TK_SIGNAL_BIT(SIGTRAP);
	siginfo_t info = {0};
	if (tk_syscall(SYS_rt_sigtimedwait, &trap, &info, &(struct timespec){0}, sizeof trap) > 0 &&
	    !tk_trap_is_sample(&info))
		send_again(SIGTRAP, &info);
}

// A blocked signal would not have interrupted a system call. If the call sets a mask of its own, as
// sigsuspend does, it will now find the signal pending.
static void restart_interrupted_call(ucontext_t *context)
{
	uint64_t pending = 0;
	tk_syscall(SYS_rt_sigpending, &pending, sizeof pending);
	const struct tk_module *module = tk_module_find(tk_context_pc(context));
	if (module && !(pending & ~context->uc_sigmask.__val[0] & ~TK_SIGNAL_BIT(TK_TICK_SIGNAL)))
		tk_site_restart_call(&module->unwind, context);
}

// The program has blocked the signal, so it is blocked for real and made pending again.
static void defer(int number, const siginfo_t *info, ucontext_t *context)
{
	if (number == SIGTRAP)
		leave_trap_to_program();
	context->uc_sigmask.__val[0] |= TK_SIGNAL_BIT(number);
	send_again(number, info);
	restart_interrupted_call(context);
}

void tk_signals_pass_on(int number, siginfo_t *info, ucontext_t *context)
{
	struct tk_kernel_action *action = &actions[number].program;
	tk_signal_handler *handler = action->handler;
	uint64_t mask = context->uc_sigmask.__val[0], bit = TK_SIGNAL_BIT(number);
	const struct tk_agent_thread *thread = tk_thread_of_context(context);
	// If it is really blocked and has come all the same, a call such as sigsuspend let it in.
	bool blocked = tk_mask_blocked(thread, mask) & bit & ~mask &&
		       (tk_session_owns_process() ||
			thread->child_with_real_mask != tk_syscall(SYS_getpid));
	bool from_instruction =
		number == SIGTRAP && info->si_code > 0 && info->si_code != TK_TRAP_PERF;
	if (blocked && !from_instruction) {
		defer(number, info, context);
	} else if (!blocked && is_function(handler)) {
		if (action->flags & SA_RESETHAND)
			action->handler = NULL;
		if (number == SIGTRAP)
			leave_trap_to_program();
		// The signal is really blocked for as long as the handler runs, so it cannot nest.
		uint64_t during = tk_stand_in_note_mask(action, number, context);
		tk_signal_stack_run(number, info, context, handler, action->flags, during);
	} else if (number == SIGTRAP || !handler) {
		set_real(number, &(struct tk_kernel_action){0}, NULL);
		send_again(number, info);
	}
}

TK_INLINE bool is_own(uint64_t number, tk_signal_handler *handler)
{
	return handler == actions[number].agent_handler || tk_stand_in_action(handler);
}

TK_SIGSAFE const ucontext_t *tk_signals_interrupted(const ucontext_t *context)
{
	for (int nested = 0; nested < NSIG; nested++) {
		uintptr_t handler;
		uint64_t number;
		const ucontext_t *under = tk_context_passed_to_handler(context, &handler, &number);
		if (!under || number >= NSIG || !is_own(number, (tk_signal_handler *)handler))
			break;
		context = under;
	}
	return context;
}

TK_INTERCEPT static void choose_real_action(int number, const struct tk_kernel_action *wanted,
					    struct tk_kernel_action *out)
{
	tk_signal_handler *agent_handler = actions[number].agent_handler;
	*out = *wanted;
	if (number == SIGTRAP && wanted->handler == IGNORE) {
		// The process goes on with ticks alone. The recorder sees this and closes the
		// event.
		if (tk_recording())
			tk_session.shared->perf_off = true;
	} else if (agent_handler) {
		// A sample that finds the thread about to restart a call must not stop that.
		bool restarts = !is_function(wanted->handler) || wanted->flags & SA_RESTART;
		*out = tk_kernel_action_for(agent_handler);
		out->flags = (out->flags & ~(restarts ? 0UL : SA_RESTART)) |
			     (wanted->flags & ~OWN_FLAGS);
	} else if (is_function(wanted->handler)) {
		out->mask &= ~tk_agent_signals;
		// Go aborts if it finds itself on another stack than the kernel has told it of.
		const struct tk_module *module = tk_module_find((uintptr_t)wanted->handler);
		tk_signal_handler *stand_in =
			module && module->is_go ? NULL : tk_stand_in_for(wanted);
		if (stand_in) {
			out->handler = stand_in;
			out->flags |= SA_SIGINFO;
			// See tk_signal_stack_run().
			out->mask |= wanted->flags & SA_ONSTACK ? ~tk_agent_signals : 0;
		}
	}
}

// `action` is the kernel's, and `set` is as it was when the kernel had that.
TK_INLINE void show_as_set(const struct action *set, struct tk_kernel_action *action)
{
	bool was_reset = !action->handler && action->flags & SA_RESETHAND && set->differs;
	bool is_agents = set->agent_handler && action->handler == set->agent_handler;
	const struct tk_kernel_action *program =
		is_agents || was_reset ? &set->program : tk_stand_in_action(action->handler);
	if (!program)
		return;
	*action = (struct tk_kernel_action){
		.handler = was_reset ? NULL : program->handler,
		.flags = (action->flags & ~OWN_FLAGS) | (program->flags & OWN_FLAGS),
		.restorer = program->restorer,
		.mask = program->mask & ~(TK_SIGNAL_BIT(SIGKILL) | TK_SIGNAL_BIT(SIGSTOP)),
	};
}

TK_INTERCEPT static long set_action(int number, const struct tk_kernel_action *wanted,
				    struct tk_kernel_action *old)
{
	struct tk_kernel_action real;
	struct action *action = &actions[number];
	choose_real_action(number, wanted, &real);
	action->differs = real.handler != wanted->handler;
	action->program.flags = wanted->flags;
	action->program.mask = wanted->mask;
	action->program.restorer = wanted->restorer;
	atomic_signal_fence(memory_order_seq_cst);
	action->program.handler = wanted->handler;
	return tk_syscall6(SYS_rt_sigaction, number, (long)&real, (long)old, sizeof real.mask, 0,
			   0);
}

TK_INTERCEPT bool tk_intercept_sigaction(struct tk_syscall *call)
{
	int number = (int)call->args[0];
	const struct tk_kernel_action *wanted = (const struct tk_kernel_action *)call->args[1];
	struct tk_kernel_action *old = (struct tk_kernel_action *)call->args[2];
	if (number <= 0 || number >= NSIG || number == SIGKILL || number == SIGSTOP ||
	    call->args[3] != sizeof wanted->mask ||
	    (wanted && !call->trampoline->checks_pointers &&
	     !tk_is_readable(wanted, sizeof *wanted)))
		return false;
	struct action before = actions[number];
	// A child of vfork has no timers, and shares `actions` with its parent.
	if (wanted && tk_session_owns_process())
		call->number = set_action(number, wanted, old);
	else
		tk_syscall_make(call);
	if (!call->number && old)
		show_as_set(&before, old);
	return true;
}

static struct tk_kernel_action as_program_sees(int number)
{
	struct tk_kernel_action action = {0};
	set_real(number, NULL, &action);
	show_as_set(&actions[number], &action);
	return action;
}

bool tk_signals_trap_is_ignored(void)
{
	return as_program_sees(SIGTRAP).handler == IGNORE;
}

void tk_signals_take(int number, tk_signal_handler *handler)
{
	struct tk_kernel_action action = as_program_sees(number);
	actions[number].agent_handler = handler;
	tk_agent_signals |= TK_SIGNAL_BIT(number);
	set_action(number, &action, NULL);
}

void tk_signals_take_handlers(void)
{
	for (int number = 1; number < NSIG; number++) {
		struct tk_kernel_action action = as_program_sees(number);
		if (is_function(action.handler))
			set_action(number, &action, NULL);
	}
}

bool tk_signals_end_perf_samples(void)
{
	if (!tk_session.has_perf_timer)
		return true;
	bool closed = tk_trap_timer_close();
	tk_session.has_perf_timer = !closed;
	// Ignoring a signal discards it in every thread.
	struct tk_kernel_action real = {0};
	if (!set_real(SIGTRAP, &(struct tk_kernel_action){IGNORE}, &real))
		set_real(SIGTRAP, &real, NULL);
	return closed;
}

void tk_signals_release(void)
{
	uint64_t taken = atomic_exchange(&tk_agent_signals, 0);
	for (int number = 1; taken && number < NSIG; number++) {
		if (!actions[number].differs)
			continue;
		struct tk_kernel_action action = as_program_sees(number);
		actions[number].agent_handler = NULL;
		set_action(number, &action, NULL);
	}
}

void tk_signals_give_back(bool perf_has_ended)
{
	for (int number = 1; number < NSIG; number++) {
		if (!is_function(actions[number].program.handler) && !actions[number].agent_handler)
			continue;
		struct tk_kernel_action action = as_program_sees(number);
		// A tick may still be pending. glibc's own handler for that signal ignores it.
		if (number == TK_TICK_SIGNAL && !action.handler)
			continue;
		if (number == SIGTRAP && !perf_has_ended)
			action.handler = IGNORE;
		set_real(number, &action, NULL);
	}
	tk_agent_signals = 0;
}
