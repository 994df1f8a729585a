// Runs argv[1] threads of under a millisecond, a few at a time, then leaves through pthread_exit
// while a last thread works on. Prints their true CPU time.
#include <pthread.h>
#include <stdatomic.h>

#include "support/work.h"

enum {
	AT_ONCE = 4
};

static _Atomic long total_us;

FRAME static void *brief(void *unused)
{
	spin(0.6);
	total_us += (long)(cpu_ms() * 1000);
	return NULL;
}

FRAME static void *outlive_main(void *main_thread)
{
	pthread_join((pthread_t)main_thread, NULL);
	printf("outlive_main %f\n", spin(150));
	return NULL;
}

int main(int argc, char **argv)
{
	for (long left = strtol(argv[1], NULL, 10); left > 0; left -= AT_ONCE) {
		pthread_t threads[AT_ONCE];
		for (int i = 0; i < AT_ONCE; i++)
			REQUIRE(!pthread_create(&threads[i], NULL, brief, NULL));
		for (int i = 0; i < AT_ONCE; i++)
			pthread_join(threads[i], NULL);
	}
	printf("brief %f\n", (double)total_us / 1000);
	pthread_t last;
	REQUIRE(!pthread_create(&last, NULL, outlive_main, (void *)pthread_self()));
	pthread_exit(NULL);
}
