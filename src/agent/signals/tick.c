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

static struct timespec as_timespec(uint64_t ns)
{
	return (struct timespec){(time_t)(ns / 1000000000), (long)(ns % 1000000000)};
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

	// The ticks count on from `cpu_ns`. A time that has passed fires at once, which would
	// interrupt another thread's sleep, so an adopted thread's timer counts from now.
	uint64_t period_ns = tk_session.settings.tick_period_ns;
	bool is_own = !thread->must_join;
	struct itimerspec schedule = {as_timespec(period_ns),
				      as_timespec(period_ns + (is_own ? thread->cpu_ns : 0))};
	return !tk_syscall(SYS_timer_settime, timer, is_own ? TIMER_ABSTIME : 0, &schedule, NULL);
}

bool tk_tick_stop(struct tk_agent_thread *thread)
{
	// A withdrawal must not find it gone from the state while it still runs. Deleting it twice
	// does no harm, as ids are not reused.
	int timer = thread->timer;
	if (timer >= 0 && !tk_syscall(SYS_timer_delete, timer))
		timer_count--;
	atomic_compare_exchange_strong(&thread->timer, &(int){timer}, -1);
	return timer >= 0;
}
