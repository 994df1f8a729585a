// The POSIX timer on each thread's CPU clock, and its signal.
#include "agent/signals/tick.h"

#include <sys/resource.h>
#include <sys/single_threaded.h>

#include "agent/clock.h"
#include "agent/join.h"
#include "agent/sampler.h"

enum {
	FEW_TIMERS = 16,
};

static _Atomic uint32_t timer_count;
static tk_signal_handler *_Atomic libc_handler;
static struct tk_kernel_action program_action; // What the kernel would have without the agent.
static _Atomic bool installed;
static _Atomic bool libc_has_installed;

// Unless it came on the agent's stack, the tick only tells the time.
static void join_and_sample(const siginfo_t *info, ucontext_t *context)
{
	struct tk_agent_thread *adopted = info->si_ptr;
	if (!adopted)
		return;
	if (adopted == tk_thread_of_context(context))
		tk_sample_tick(context, 1 + (uint64_t)info->si_overrun);
	else
		adopted->cpu_ns +=
			(1 + (uint64_t)info->si_overrun) * tk_session.settings.tick_period_ns;
	tk_join_at_tick(adopted, context);
}

// What happens at most once for a thread, or is not a tick at all, may make system calls.
__attribute__((noinline)) static void tk_tick_unusual(int number, siginfo_t *info,
						      ucontext_t *context)
{
	struct tk_agent_thread *thread = tk_thread_of_context(context);
	tk_signal_handler *handler = libc_handler;
	if (info->si_code != SI_TIMER && handler)
		handler(number, info, context);
	else if (info->si_code != SI_TIMER)
		return;
	else if (tk_recording() && !tk_session.shared->stopped)
		join_and_sample(info, context);
	else if (thread || info->si_ptr)
		tk_tick_stop(thread ? thread : info->si_ptr);
}

// The timer of a thread that was adopted carries its state.
TK_INLINE bool must_join(const siginfo_t *info, const ucontext_t *context)
{
	const struct tk_agent_thread *adopted = info->si_ptr;
	return adopted && (adopted->must_join || adopted != tk_thread_of_context(context));
}

TK_SIGSAFE static void on_tick(int number, siginfo_t *info, void *context)
{
	tk_check_alignment(context, false);
	if (info->si_code != SI_TIMER ||
	    (tk_recording() && (tk_session.shared->stopped || must_join(info, context))))
		tk_tick_unusual(number, info, context);
	else
		tk_sample_tick(context, 1 + (uint64_t)info->si_overrun);
}

void tk_tick_set_program_action(const struct tk_kernel_action *wanted, struct tk_kernel_action *old)
{
	struct tk_kernel_action before = program_action;
	if (wanted) {
		program_action = *wanted;
		libc_handler = (void *)wanted->handler == SIG_IGN ? NULL : wanted->handler;
	}
	if (old)
		*old = before;
}

void tk_tick_install(void)
{
	struct tk_kernel_action ours = tk_kernel_action_for(on_tick), found = {0};
	libc_has_installed = !__libc_single_threaded;
	installed = true;
	if (tk_syscall(SYS_rt_sigaction, TK_TICK_SIGNAL, NULL, &found, sizeof found.mask) ||
	    found.handler == on_tick)
		return;
	tk_tick_set_program_action(&found, NULL);
	tk_syscall(SYS_rt_sigaction, TK_TICK_SIGNAL, &ours, NULL, sizeof ours.mask);

	uint64_t mask = UINT64_C(1) << (TK_TICK_SIGNAL - 1);
	tk_syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &mask, NULL, sizeof mask);
}

void tk_tick_keep_handler(void)
{
	if (TK_UNLIKELY(!libc_has_installed && !__libc_single_threaded && installed) &&
	    tk_session_owns_process())
		tk_tick_install();
}

// Each timer counts against the user's limit on pending signals, most of which is the program's.
static bool has_timer_to_spare(void)
{
	struct rlimit limit = {0};
	if (timer_count < FEW_TIMERS)
		return true;
	tk_syscall(SYS_prlimit64, 0, RLIMIT_SIGPENDING, NULL, &limit);
	return timer_count < limit.rlim_cur / 4;
}

bool tk_tick_start(struct tk_agent_thread *thread)
{
	struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TK_TICK_SIGNAL};
	event._sigev_un._tid = thread->tid;
	event.sigev_value.sival_ptr = thread->must_join ? thread : NULL;
	int timer = -1;
	if (!has_timer_to_spare() ||
	    tk_syscall(SYS_timer_create, tk_cpu_clock_of(thread->tid), &event, &timer))
		return false;
	thread->timer = timer;
	timer_count++;

	uint64_t period_ns = tk_session.settings.tick_period_ns;
	struct timespec period = {(time_t)(period_ns / 1000000000), (long)(period_ns % 1000000000)};
	struct itimerspec schedule = {.it_interval = period, .it_value = period};
	return !tk_syscall(SYS_timer_settime, timer, 0, &schedule, NULL);
}

void tk_tick_stop(struct tk_agent_thread *thread)
{
	int timer = atomic_exchange(&thread->timer, -1);
	if (timer >= 0 && !tk_syscall(SYS_timer_delete, timer))
		timer_count--;
}
