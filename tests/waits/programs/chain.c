// main joins a thread, which waits for a lock, whose holder waits on a condition variable, which is
// signalled by the reader of a pipe from a child, which is slow in `fetch`. A bystander sleeps too.
#include <pthread.h>
#include <semaphore.h>
#include <sys/wait.h>

#include "timed.h"

static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER, guard = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t arrived = PTHREAD_COND_INITIALIZER;
static sem_t is_held;
static int results[2], requests[2], has_arrived;

FRAME static void fetch(void)
{
	double start_ms = wall_ms();
	REQUIRE(!usleep(900 * 1000));
	printf("fetch %f\n", wall_ms() - start_ms);
}

FRAME static void *bystander(void *unused)
{
	for (;;)
		REQUIRE(!usleep(100 * 1000));
	return NULL;
}

static void *read_result(void *unused)
{
	REQUIRE(read(results[0], &(char){0}, 1) == 1);
	pthread_mutex_lock(&guard);
	has_arrived = 1;
	pthread_mutex_unlock(&guard);
	pthread_cond_signal(&arrived);
	return NULL;
}

static void *hold_cache(void *unused)
{
	pthread_mutex_lock(&cache_lock);
	sem_post(&is_held);
	pthread_mutex_lock(&guard);
	while (!has_arrived)
		pthread_cond_wait(&arrived, &guard);
	pthread_mutex_unlock(&guard);
	pthread_mutex_unlock(&cache_lock);
	return NULL;
}

static void *use_cache(void *unused)
{
	REQUIRE(write(requests[1], "", 1) == 1);
	pthread_mutex_lock(&cache_lock);
	return NULL;
}

int main(void)
{
	REQUIRE(!pipe(results) && !pipe(requests) && !sem_init(&is_held, 0, 0));
	if (!fork()) {
		REQUIRE(read(requests[0], &(char){0}, 1) == 1);
		fetch();
		return write(results[1], "", 1) != 1;
	}
	pthread_t threads[4];
	pthread_create(&threads[3], NULL, bystander, NULL);
	pthread_create(&threads[2], NULL, read_result, NULL);
	pthread_create(&threads[1], NULL, hold_cache, NULL);
	REQUIRE(!sem_wait(&is_held));
	pthread_create(&threads[0], NULL, use_cache, NULL);
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
	return wait(NULL) < 0;
}
