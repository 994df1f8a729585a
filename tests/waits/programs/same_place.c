// Waits and wakes from several stacks that have one stack pointer, each often enough for the agent
// to cache it. Prints how long the waits took under each caller.
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>

#include "timed.h"

enum {
	ROUNDS = 30,
	CALLERS = 3,
};

static sem_t asked, answered;
static double polled_ms[CALLERS], slept_ms[CALLERS];
static volatile int sink;

__attribute__((noipa)) static void in_poll(int caller)
{
	TIMED(polled_ms[caller], poll(NULL, 0, 2 + 2 * caller));
}

__attribute__((noipa)) static void in_sleep(int caller)
{
	TIMED(slept_ms[caller], usleep(6000 - 2000 * (useconds_t)caller));
}

__attribute__((noipa)) static void in_post(void)
{
	sem_post(&asked);
	sem_wait(&answered);
	sink = 0;
}

#define CALLER(name, number)                          \
	__attribute__((noipa)) static void name(void) \
	{                                             \
		in_poll(number);                      \
		in_sleep(number);                     \
		in_post();                            \
		sink = number;                        \
	}
CALLER(first, 0)
CALLER(second, 1)
CALLER(third, 2)

// Each caller wakes the helper from a wait of its own.
#define WAITER(name, number)                          \
	__attribute__((noipa)) static void name(void) \
	{                                             \
		sem_wait(&asked);                     \
		sem_post(&answered);                  \
		sink = number;                        \
	}
WAITER(await_first, 0)
WAITER(await_second, 1)
WAITER(await_third, 2)

static void *helper(void *unused)
{
	for (int i = 0; i < ROUNDS; i++) {
		await_first();
		await_second();
		await_third();
	}
	return unused;
}

int main(void)
{
	pthread_t thread;
	REQUIRE(!sem_init(&asked, 0, 0) && !sem_init(&answered, 0, 0));
	REQUIRE(!pthread_create(&thread, NULL, helper, NULL));
	for (int i = 0; i < ROUNDS; i++) {
		first();
		second();
		third();
	}
	REQUIRE(!pthread_join(thread, NULL));
	static const char *const names[CALLERS] = {"first", "second", "third"};
	for (int i = 0; i < CALLERS; i++)
		printf("%s;in_poll %f\n%s;in_sleep %f\n", names[i], polled_ms[i], names[i],
		       slept_ms[i]);
	return 0;
}
