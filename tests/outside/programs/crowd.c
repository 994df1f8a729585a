// crowd COUNT: that many threads wait. Told to, every hundredth works for a while.
#include <pthread.h>

#include "support/work.h"

static pthread_barrier_t start;

FRAME static void crowd_work(void)
{
	spin(20);
}

static void *member(void *number)
{
	pthread_barrier_wait(&start);
	if ((size_t)number % 100 == 0)
		crowd_work();
	return NULL;
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 2);
	size_t count = strtoul(argv[1], NULL, 10);
	pthread_t *threads = calloc(count, sizeof *threads);
	pthread_attr_t small;
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 64 << 10);
	pthread_barrier_init(&start, NULL, (unsigned)count + 1);
	for (size_t i = 0; i < count; i++)
		REQUIRE(!pthread_create(&threads[i], &small, member, (void *)i));
	puts("ready 0");
	fflush(stdout);
	REQUIRE(getchar() == '\n');
	pthread_barrier_wait(&start);
	for (size_t i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	free(threads);
	return 0;
}
