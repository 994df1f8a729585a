// Threads get their names late, from another thread, through /proc, and just before they end.
#include <pthread.h>
#include <semaphore.h>
#include <sys/prctl.h>

#include "support/work.h"

static sem_t named;

static void *named_by_another(void *unused)
{
	sem_wait(&named);
	return NULL;
}

static void *named_twice(void *unused)
{
	pthread_setname_np(pthread_self(), "early");
	spin(20);
	prctl(PR_SET_NAME, "at the very end");
	return NULL;
}

static void *named_through_proc(void *unused)
{
	FILE *file = fopen("/proc/thread-self/comm", "w");
	REQUIRE(file && fputs("through proc", file) >= 0 && !fclose(file));
	return NULL;
}

int main(void)
{
	void *(*routines[])(void *) = {named_by_another, named_twice, named_through_proc};
	pthread_t threads[3];
	sem_init(&named, 0, 0);
	for (int i = 0; i < 3; i++)
		pthread_create(&threads[i], NULL, routines[i], NULL);
	pthread_setname_np(threads[0], "by another");
	sem_post(&named);
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
	return pthread_setname_np(pthread_self(), "last of all");
}
