// locked THREADS before|after: locks its memory before or after it starts threads, and prints what
// is then resident and locked.
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

#include "support/work.h"

static pthread_barrier_t all_there;

static void *wait_twice(void *unused)
{
	FOR_CPU_MS(1, spin_briefly());
	pthread_barrier_wait(&all_there);
	pthread_barrier_wait(&all_there);
	return NULL;
}

FRAME static void work(void)
{
	FOR_CPU_MS(100, spin_briefly());
}

int main(int argc, char **argv)
{
	int count = (int)strtol(argv[1], NULL, 10);
	int before = !strcmp(argv[2], "before");
	REQUIRE(!before || !mlockall(MCL_CURRENT | MCL_FUTURE));
	pthread_attr_t small;
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 32 << 10);
	pthread_barrier_init(&all_there, NULL, (unsigned)count + 1);
	for (int i = 0; i < count; i++)
		REQUIRE(!pthread_create(&(pthread_t){0}, &small, wait_twice, NULL));
	pthread_barrier_wait(&all_there);
	REQUIRE(before || !strcmp(argv[2], "never") || !mlockall(MCL_CURRENT | MCL_FUTURE));
	work();

	FILE *status = fopen("/proc/self/status", "r");
	for (char line[256]; fgets(line, sizeof line, status);)
		if (!strncmp(line, "Vm", 2))
			printf("%.*s %ld\n", (int)strcspn(line, ":"), line,
			       strtol(strchr(line, ':') + 1, NULL, 10));
	return fclose(status);
}
