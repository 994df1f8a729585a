// Starts a thread with the least stack, and calls ppoll with less and less stack left. A walk takes
// most in a process that has a runtime.
#include <alloca.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <stdint.h>

#include "support/work.h"

enum {
	// Enough for the agent to cache the stack too.
	CALLS = 20,
};

__attribute__((noipa)) static void poll_below(volatile char *bottom)
{
	for (int i = 0; i < CALLS; i++)
		REQUIRE(!ppoll(NULL, 0, &(struct timespec){0}, NULL));
	*bottom = 0;
}

static void *poll_with(void *left_bytes)
{
	pthread_attr_t attributes;
	void *low;
	size_t size;
	REQUIRE(!pthread_getattr_np(pthread_self(), &attributes));
	REQUIRE(!pthread_attr_getstack(&attributes, &low, &size));
	REQUIRE(!pthread_attr_destroy(&attributes));
	poll_below(alloca((uintptr_t)&size - (uintptr_t)low - (uintptr_t)left_bytes));
	return NULL;
}

static void *do_nothing(void *unused)
{
	return unused;
}

static void run_thread(size_t stack_bytes, void *(*routine)(void *), void *argument)
{
	pthread_attr_t attributes;
	pthread_t thread;
	REQUIRE(!pthread_attr_init(&attributes));
	REQUIRE(!pthread_attr_setstacksize(&attributes, stack_bytes));
	REQUIRE(!pthread_create(&thread, &attributes, routine, argument));
	REQUIRE(!pthread_join(thread, NULL));
}

int poll_on_small_stacks(void)
{
	run_thread(PTHREAD_STACK_MIN, do_nothing, NULL);
	int count = 0;
	for (uintptr_t left_bytes = 32 << 10; left_bytes >= 2 << 10; left_bytes -= 256, count++)
		run_thread(256 << 10, poll_with, (void *)left_bytes);
	return count;
}
