// sleepers THREADS PERIOD_MS: starts threads that sleep for ever, or wake once in each period, and
// keeps them until its input ends.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static unsigned period_us;

static void *sleep_on(void *unused)
{
	for (;;)
		period_us ? usleep(period_us) : pause();
	return NULL;
}

int main(int argc, char **argv)
{
	period_us = 1000 * (unsigned)strtoul(argv[2], NULL, 10);
	for (long count = strtol(argv[1], NULL, 10); count--;)
		if (pthread_create(&(pthread_t){0}, NULL, sleep_on, NULL))
			return 1;
	puts("started");
	fflush(stdout);
	return getchar() != EOF;
}
