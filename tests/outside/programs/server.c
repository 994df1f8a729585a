// A process to attach to. Told to, it works on an old thread, a new thread and a child.
#include <pthread.h>
#include <semaphore.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/work.h"

static sem_t go, never;

FRAME static void *old_work(void *unused)
{
	pthread_setname_np(pthread_self(), "old");
	REQUIRE(!sem_wait(&go));
	printf("old_work %f\n", spin(200));
	return unused;
}

FRAME static void *new_work(void *unused)
{
	pthread_setname_np(pthread_self(), "new");
	printf("new_work %f\n", spin(200));
	return unused;
}

FRAME static void child_work(void)
{
	dprintf(STDOUT_FILENO, "child_work %f\n", spin(200));
}

FRAME static void work_before(void)
{
	spin(100);
}

FRAME static void *sleep_for_good(void *unused)
{
	pthread_setname_np(pthread_self(), "sleeper");
	sem_wait(&never);
	REQUIRE(!"woken");
	return unused;
}

static void say_and_wait(const char *word)
{
	printf("%s %d\n", word, getpid());
	fflush(stdout);
	REQUIRE(getchar() == '\n');
}

int main(void)
{
	pthread_t old, new, sleeper;
	sem_init(&go, 0, 0);
	sem_init(&never, 0, 0);
	pthread_create(&old, NULL, old_work, NULL);
	pthread_create(&sleeper, NULL, sleep_for_good, NULL);
	work_before();
	say_and_wait("ready");

	sem_post(&go);
	pthread_join(old, NULL);
	pthread_create(&new, NULL, new_work, NULL);
	pthread_join(new, NULL);
	if (!fork()) {
		child_work();
		_exit(0);
	}
	REQUIRE(wait(NULL) > 0);
	say_and_wait("done");
	return 7;
}
