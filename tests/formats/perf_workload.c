// A program for perf to record: two threads that compute under known callers, and sleep.
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#define KEEP __attribute__((noinline, noipa))

static long steps;

KEEP static void leaf(long count)
{
	for (volatile long i = 0; i < count; i++)
		continue;
}

KEEP static void nap(void)
{
	nanosleep(&(struct timespec){0, 30 * 1000 * 1000}, NULL);
}

KEEP static void parse(void)
{
	leaf(2 * steps);
	for (volatile long i = 0; i < steps; i++)
		continue;
}

KEEP static void *draw(void *unused)
{
	leaf(steps);
	return unused;
}

int main(int argc, char **argv)
{
	steps = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	pthread_t thread;
	pthread_create(&thread, NULL, draw, NULL);
	parse();
	pthread_join(thread, NULL);
	nap();
	return 0;
}
