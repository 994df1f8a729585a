// Work that keeps in step with the clock. Prints true CPU times.
//	clock_locked split PERIOD_MS MS	spends 30% of each period in one function, 70% in another
//	clock_locked between		works only between the kernel's ticks
#include <string.h>

#include "support/work.h"

// On a busy machine the thread does not get all of each period, so it counts the work that it did.
static double thirty_steps, seventy_steps;

static inline __attribute__((always_inline)) double spin_until(double end_ms)
{
	long steps = 0;
	for (; clock_ms(CLOCK_MONOTONIC) < end_ms; steps++)
		continue;
	return (double)steps;
}

FRAME static void thirty(double end_ms)
{
	thirty_steps += spin_until(end_ms);
}

FRAME static void seventy(double end_ms)
{
	seventy_steps += spin_until(end_ms);
}

static double period_start_ms(double period_ms)
{
	return (double)(int64_t)(clock_ms(CLOCK_MONOTONIC) / period_ms) * period_ms;
}

static void split_period(double period_ms)
{
	double start_ms = period_start_ms(period_ms);
	thirty(start_ms + 0.3 * period_ms);
	seventy(start_ms + period_ms);
}

// Ticks fall on multiples of their period.
FRAME static void between_ticks(double tick_ms)
{
	double start_ms = period_start_ms(tick_ms) + 1.25 * tick_ms;
	int64_t start_ns = (int64_t)(start_ms * 1e6);
	struct timespec start = {start_ns / 1000000000, start_ns % 1000000000};
	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &start, NULL);
	spin_until(start_ms + 0.4 * tick_ms);
}

int main(int argc, char **argv)
{
	struct timespec tick;
	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	if (!strcmp(argv[1], "split"))
		FOR_CPU_MS(strtod(argv[3], NULL), split_period(strtod(argv[2], NULL)));
	else
		FOR_CPU_MS(250, between_ticks((double)tick.tv_nsec / 1e6));
	printf("thread %f\n", cpu_ms());
	printf("share %f\n", thirty_steps / (thirty_steps + seventy_steps));
	return 0;
}
