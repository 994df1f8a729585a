// resident THREADS MS: each thread, the main one included, works for MS of CPU time. While all
// still live, the process prints its memory use.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "clock.h"

static int64_t work_ns;
static pthread_barrier_t all_have_worked;

// The stack keeps changing, as a real program's does, so that samples are of a real size.
__attribute__((noinline)) static unsigned wander(unsigned depth)
{
	volatile unsigned sum = 0;
	for (unsigned i = 0; i < 200; i++)
		sum += i;
	if (depth)
		sum += wander(depth - 1);
	return sum;
}

static void work(void)
{
	while (read_ns(CLOCK_THREAD_CPUTIME_ID) < work_ns)
		wander(100);
	pthread_barrier_wait(&all_have_worked);
}

static void *work_and_stay(void *unused)
{
	work();
	pause();
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	long threads = strtol(argv[1], NULL, 10);
	work_ns = strtol(argv[2], NULL, 10) * 1000000;
	pthread_barrier_init(&all_have_worked, NULL, (unsigned)threads);
	for (long i = 1; i < threads; i++)
		if (pthread_create(&(pthread_t){0}, NULL, work_and_stay, NULL))
			return 1;
	work();

	FILE *memory = fopen("/proc/self/smaps_rollup", "r");
	if (!memory)
		return 1;
	for (char line[256]; fgets(line, sizeof line, memory);)
		fputs(line, stdout);
	return fclose(memory) != 0;
}
