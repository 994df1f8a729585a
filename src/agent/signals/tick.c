// The POSIX timer on each thread's CPU clock, and its signal.
#include "agent/signals/tick.h"

#include <sys/resource.h>

#include "agent/clock.h"
#include "agent/join.h"
#include "agent/pool.h"
#include "agent/sampler.h"
#include "agent/signals/actions.h"

enum {
	FEW_TIMERS = 16,
};

static _Atomic uint32_t timer_count;

TK_INLINE bool is_wanted(void)
{
	return tk_recording() && !tk_session.shared->stopped && !tk_session.shared->withdrawn;
}

// Unless it came on the agent's stack, the tick only tells the time.
static void join_and_sample(struct tk_agent_thread *adopted, uint64_t expiries, ucontext_t *context)
{
	if (adopted == tk_thread_of_context(context))
		tk_sample_tick(context, expiries);
	else
		adopted->cpu_ns += expiries * tk_session.settings.tick_period_ns;
	// Any other thread has been given another stack by the Go runtime.
	if (adopted->is_adopted)
		tk_join_at_tick(adopted, context);
}

// What happens at most once for a thread may make system calls.
__attribute__((noinline)) static void tk_tick_unusual(uint32_t index, uint64_t expiries,
						      ucontext_t *context)
{
	struct tk_agent_thread *thread = tk_pool_at(index);
	if (thread && is_wanted())
		join_and_sample(thread, expiries, context);
	else if (thread)
		tk_tick_stop(thread);
}

TK_SIGSAFE static void on_tick(int number, siginfo_t *info, void *context)
{
	tk_check_alignment(context, false);
	uint64_t index = (uintptr_t)info->si_ptr - TK_TICK_COOKIE,
		 expiries = 1 + (uint64_t)info->si_overrun;
	const struct tk_agent_thread *thread = tk_thread_of_context(context);
	if (!tk_tick_is_sample(info))
		tk_signals_pass_on(number, info, context);
	else if (!thread || thread->index != index || thread->must_join || !is_wanted())
		tk_tick_unusual((uint32_t)index, expiries, context);
	else
		tk_sample_tick(context, expiries);
}

void tk_tick_install(void)
{
	timer_count = 0;
	tk_signals_take(TK_TICK_SIGNAL, on_tick);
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
	event.sigev_value.sival_ptr = (void *)(TK_TICK_COOKIE + thread->index);
	int timer = -1;
	if (!has_timer_to_spare() || tk_call_is_forbidden(SYS_timer_delete) ||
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
