// Waits where a stack is hard to take, and calls poll where there is hardly room for a hook.
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>

#include "timed.h"

static sigjmp_buf escape;

__attribute__((constructor)) FRAME static void in_constructor(void)
{
	REQUIRE(!usleep(200 * 1000));
}

FRAME static void descend(int depth)
{
	if (depth)
		descend(depth - 1);
	else
		REQUIRE(!usleep(150 * 1000) && !poll(NULL, 0, 150));
	STAY;
}

FRAME static void *on_full_stack(void *unused)
{
	pthread_attr_t attributes;
	char *low;
	size_t size;
	REQUIRE(!pthread_getattr_np(pthread_self(), &attributes));
	pthread_attr_getstack(&attributes, (void **)&low, &size);
	volatile char *filler = __builtin_alloca((size_t)((char *)&size - low) - 1024);
	filler[0] = 0;
	poll(NULL, 0, 200);
	STAY;
	return NULL;
}

FRAME static void *until_cancelled(void *unused)
{
	poll(NULL, 0, -1);
	STAY;
	return NULL;
}

static void jump_out(int number)
{
	siglongjmp(escape, 1);
}

FRAME static void after_jump(void)
{
	REQUIRE(!usleep(300 * 1000));
}

int main(void)
{
	descend(10000);
	struct pollfd *volatile nowhere = (struct pollfd *)8;
	REQUIRE(poll(nowhere, 1, 0) == -1 && errno == EFAULT);

	pthread_t full, cancelled;
	pthread_attr_t small;
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 64 * 1024);
	REQUIRE(!pthread_create(&full, &small, on_full_stack, NULL));
	REQUIRE(!pthread_create(&cancelled, NULL, until_cancelled, NULL));
	void *result;
	REQUIRE(!pthread_join(full, NULL) && !pthread_cancel(cancelled));
	REQUIRE(!pthread_join(cancelled, &result) && result == PTHREAD_CANCELED);

	signal(SIGALRM, jump_out);
	if (!sigsetjmp(escape, 1)) {
		ualarm(100 * 1000, 0);
		poll(NULL, 0, -1);
	}
	after_jump();
	return 0;
}
