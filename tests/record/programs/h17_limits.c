// Keeps argv[1] threads alive at once, takes descriptors and timers of its own, and waits for the
// end of its input.
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>

#include "support/work.h"

static pthread_barrier_t all_here;

static void *stay(void *unused)
{
	pthread_barrier_wait(&all_here);
	pthread_barrier_wait(&all_here);
	return NULL;
}

int main(int argc, char **argv)
{
	static pthread_t threads[8000];
	unsigned count = (unsigned)strtol(argv[1], NULL, 10), files = 0;
	pthread_attr_t small;
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 64 << 10);
	pthread_barrier_init(&all_here, NULL, count + 1);
	for (unsigned i = 0; i < count; i++)
		REQUIRE(!pthread_create(&threads[i], &small, stay, NULL));
	pthread_barrier_wait(&all_here);

	for (int i = 0; i < 100; i++)
		REQUIRE(!timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_signo = SIGALRM},
				      &(timer_t){0}));
	while (files < 100000 && open("/dev/null", O_RDONLY) >= 0)
		files++;
	printf("files %u\n", files);
	for (int resource = 0; resource < RLIM_NLIMITS; resource++) {
		struct rlimit limit;
		getrlimit(resource, &limit);
		printf("limit %d: %lu %lu\n", resource, limit.rlim_cur, limit.rlim_max);
	}
	while (getchar() != EOF)
		;
	pthread_barrier_wait(&all_here);
	for (unsigned i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
