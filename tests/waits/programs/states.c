// Threads that sleep, spin, or do both: states SPINNERS. Each prints the times that it measured.
#include <pthread.h>

#include "timed.h"

static pthread_barrier_t all_done;

// The kernel's counts go with a thread, so each stays until it has been looked at.
FRAME static void say(const char *name, double asleep_so_far_ms)
{
	printf("%s running %f\n%s ready %f\n%s asleep %f\n", name, cpu_ms(), name, ready_ms(), name,
	       asleep_so_far_ms);
	pthread_barrier_wait(&all_done);
	REQUIRE(!usleep(100 * 1000));
}

FRAME static void *spinner(void *name)
{
	pthread_setname_np(pthread_self(), name);
	spin(100);
	say(name, 0);
	return NULL;
}

FRAME static void *sleeper(void *name)
{
	pthread_setname_np(pthread_self(), name);
	double slept_ms = 0;
	TIMED(slept_ms, REQUIRE(!usleep(700 * 1000)));
	say(name, slept_ms);
	return NULL;
}

FRAME static void *both(void *name)
{
	pthread_setname_np(pthread_self(), name);
	double slept_ms = 0;
	for (int i = 0; i < 20; i++) {
		spin(5);
		TIMED(slept_ms, REQUIRE(!usleep(30 * 1000)));
	}
	say(name, slept_ms);
	return NULL;
}

int main(int argc, char **argv)
{
	enum {
		MOST = 16
	};
	int count = 2 + (int)strtol(argv[1], NULL, 10);
	REQUIRE(count <= MOST);
	pthread_barrier_init(&all_done, NULL, (unsigned)count);
	pthread_t threads[MOST];
	char names[MOST][24] = {"sleeper", "both"};
	for (int i = 0; i < count; i++) {
		if (i >= 2)
			snprintf(names[i], sizeof names[i], "spinner-%d", i - 1);
		REQUIRE(!pthread_create(&threads[i], NULL,
					i == 0   ? sleeper
					: i == 1 ? both
						 : spinner,
					names[i]));
	}
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
