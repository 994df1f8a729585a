// spawn COUNT: creates and joins that many threads, one by one, and prints the mean time in ns.
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "clock.h"

static void *do_nothing(void *unused)
{
	return NULL;
}

int main(int argc, char **argv)
{
	long count = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
	if (count < 1)
		return 2;
	int64_t start_ns = read_ns(CLOCK_MONOTONIC);
	for (long i = 0; i < count; i++) {
		pthread_t thread;
		if (pthread_create(&thread, NULL, do_nothing, NULL) || pthread_join(thread, NULL))
			return 1;
	}
	printf("%" PRId64 "\n", (read_ns(CLOCK_MONOTONIC) - start_ns) / count);
	return 0;
}
