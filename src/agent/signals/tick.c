// The POSIX timer on each thread's CPU clock.
#include "agent/signals/tick.h"

#include <sys/resource.h>

#include "agent/system/clock.h"

enum {
	FEW_TIMERS = 16,
};

static _Atomic uint32_t timer_count;

void tk_tick_forget_timers(void)
{
	timer_count = 0;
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
	if (!has_timer_to_spare() ||
	    tk_syscall(SYS_timer_create, tk_cpu_clock_of(thread->tid), &event, &timer))
		return false;
	thread->timer = timer;
	timer_count++;

	uint64_t period_ns = tk_session.settings.tick_period_ns;
	struct timespec period = {(time_t)(period_ns / 1000000000), (long)(period_ns % 1000000000)};
	struct itimerspec schedule = {.it_interval = period, .it_value = period};
	// The ticks count on from `cpu_ns`.
	return !tk_syscall(SYS_timer_settime, timer, thread->cpu_ns ? 0 : TIMER_ABSTIME, &schedule,
			   NULL);
}

void tk_tick_stop(struct tk_agent_thread *thread)
{
	int timer = atomic_exchange(&thread->timer, -1);
	if (timer >= 0 && !tk_syscall(SYS_timer_delete, timer))
		timer_count--;
}
