// A short life with every kind of start and end: a thread, vfork, a bare clone, and the scenes.
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenes.h"

static void *in_thread(void *unused)
{
	return NULL;
}

static int in_clone(void *unused)
{
	return 0;
}

int main(void)
{
	scenes_prepare();
	scenes_play();

	pthread_t thread;
	if (pthread_create(&thread, NULL, in_thread, NULL) || pthread_join(thread, NULL))
		abort();

	if (!vfork()) // NOLINT(clang-analyzer-security.insecureAPI.vfork)
		_exit(0);
	wait(NULL);

	static char stack[1 << 20];
	clone(in_clone, stack + sizeof stack, CLONE_VM | SIGCHLD, NULL);
	wait(NULL);
	return 0;
}
