// dynasty N [retires]: runs itself again N times, each time from a thread other than the main one,
// which with `retires` has exited by then. A thread goes on only once a tracer has stopped it.
#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "support/work.h"

static pthread_t main_thread;
static long left;
static bool retires;

static long sleeps(void)
{
	struct rusage usage;
	REQUIRE(!getrusage(RUSAGE_THREAD, &usage));
	return usage.ru_nvcsw;
}

// It ends at a different point between two stops each time.
static void await_stops(void)
{
	double deadline_ms = clock_ms(CLOCK_MONOTONIC) + 60000;
	for (long before = sleeps(); sleeps() < before + 3;)
		REQUIRE(clock_ms(CLOCK_MONOTONIC) < deadline_ms);
	double until_ms = clock_ms(CLOCK_MONOTONIC) + (double)(left % 20) / 100;
	while (clock_ms(CLOCK_MONOTONIC) < until_ms)
		continue;
}

static void *take_over(void *path)
{
	// Copying this keeps a thread in exec for a while before the kernel shuts tracers out.
	static char ballast[100000];
	memset(ballast, 'x', left % 2 ? sizeof ballast - 1 : 0);
	char count[32];
	snprintf(count, sizeof count, "%ld", left - 1);
	REQUIRE(!retires || !pthread_join(main_thread, NULL));
	await_stops();
	REQUIRE(!execl(path, path, count, retires ? "retires" : "stays", ballast, NULL));
	return NULL;
}

int main(int argc, char **argv)
{
	left = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	retires = argc > 2 && !strcmp(argv[2], "retires");
	if (!left)
		return puts("ended") < 0;
	main_thread = pthread_self();
	pthread_t thread;
	REQUIRE(!pthread_create(&thread, NULL, take_over, argv[0]));
	if (retires) {
		await_stops();
		syscall(SYS_exit, 0);
	}
	return pthread_join(thread, NULL);
}
