// Gives up what argv[1] names, then works, waits, and runs argv[2]. Alone, it prints who it is.
#include <grp.h>
#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/work.h"

static pthread_barrier_t changed;

FRAME static void *afterwards(void *unused)
{
	pthread_barrier_wait(&changed);
	spin(100);
	usleep(100000);
	printf("user %d\n", geteuid());
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc < 2)
		return printf("real %d, effective %d\n", getuid(), geteuid()) < 0;
	// libc changes each thread's user by a signal, the one that the agent's ticks share.
	pthread_t thread;
	pthread_barrier_init(&changed, NULL, 2);
	pthread_create(&thread, NULL, afterwards, NULL);
	if (!strcmp(argv[1], "user"))
		REQUIRE(!setgroups(0, NULL) && !setgid(65534) && !setuid(65534));
	if (!strcmp(argv[1], "root"))
		REQUIRE(!chroot(".") && !chdir("/"));
	if (!strcmp(argv[1], "dumping"))
		REQUIRE(!prctl(PR_SET_DUMPABLE, 0));
	afterwards(NULL);
	pthread_join(thread, NULL);
	fflush(stdout);
	int status;
	if (!fork())
		_exit(execl(argv[2], argv[2], NULL));
	REQUIRE(wait(&status) > 0 && !status);
	return 0;
}
