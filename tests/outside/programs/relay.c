// relay NAME [spawn|fork|exec|thread-exec COMMAND...]: works on two threads, sleeps, prints how
// much it worked under NAME, and then runs COMMAND in that way. Tests build it in many ways.
#include <pthread.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/work.h"

#ifndef WORK_MS
#define WORK_MS 100
#endif

static double worked_ms;

FRAME static void relay_work(void)
{
	worked_ms += spin(WORK_MS);
}

FRAME static void *relay_thread(void *unused)
{
	relay_work();
	STAY;
	return unused;
}

FRAME static void relay_sleep(void)
{
	REQUIRE(!nanosleep(&(struct timespec){.tv_nsec = 150000000}, NULL));
}

static void *become(void *command)
{
	execvp(*(char **)command, command);
	return NULL;
}

static void on_thread(void *(*function)(void *), void *argument)
{
	pthread_t thread;
	REQUIRE(!pthread_create(&thread, NULL, function, argument));
	pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
	REQUIRE(argc >= 2);
	relay_work();
	on_thread(relay_thread, NULL);
	relay_sleep();
	printf("%s %f\n", argv[1], worked_ms);
	fflush(stdout);
	if (argc < 4)
		return 0;

	pid_t child = 0;
	if (!strcmp(argv[2], "spawn"))
		REQUIRE(!posix_spawnp(&child, argv[3], NULL, NULL, argv + 3, environ));
	else if (!strcmp(argv[2], "fork"))
		child = fork();
	if (!child) {
		if (!strcmp(argv[2], "thread-exec"))
			on_thread(become, argv + 3);
		else
			become(argv + 3);
		relay_work();
		printf("after_failure %f\n", worked_ms);
		return 0;
	}
	int status;
	REQUIRE(waitpid(child, &status, 0) == child);
	return status != 0;
}
