// Profiles itself by a timer on its CPU clock, whose SIGPROF comes at the same moments as ticks.
#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t samples;

static void on_sample(int number)
{
	samples++;
}

__attribute__((noinline)) static void compute(int until)
{
	while (samples < until)
		continue;
}

int main(void)
{
	struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF};
	event._sigev_un._tid = gettid();
	timer_t timer;
	struct timespec period = {.tv_nsec = 1000000};
	signal(SIGPROF, on_sample);
	if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) ||
	    timer_settime(timer, 0, &(struct itimerspec){period, period}, NULL))
		return 1;
	compute(20);
	sigaction(SIGPROF, &(struct sigaction){.sa_handler = on_sample, .sa_flags = SA_ONSTACK},
		  NULL);
	compute(40);
	return 0;
}
