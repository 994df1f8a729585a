// Keeps files open in a thread's own descriptor table.
#include "record/sources/perf/descriptor_pool.h"

#include <semaphore.h>
#include <unistd.h>

#include "base/alloc.h"
#include "process/seccomp.h"
#include "record/system/helper_thread.h"

struct tk_descriptor_pool {
	pthread_t thread;
	sem_t settled;
	sem_t released;
	const int *fds; // Until it has settled.
	size_t count;
	bool holds;
};

static void await(sem_t *semaphore)
{
	while (sem_wait(semaphore))
		continue;
}

static void *hold(void *argument)
{
	struct tk_descriptor_pool *pool = argument;
	// Containers filter unshare, but not this.
	pool->holds =
		!tk_optional_syscall(SYS_close_range, (unsigned)pool->fds[pool->count - 1] + 1, ~0U,
				     CLOSE_RANGE_UNSHARE);
	for (size_t i = 0; pool->holds && i < pool->count; i++) {
		int first = i ? pool->fds[i - 1] + 1 : 0;
		if (first < pool->fds[i])
			close_range((unsigned)first, (unsigned)pool->fds[i] - 1, 0);
	}
	sem_post(&pool->settled);
	await(&pool->released);
	if (pool->holds)
		close_range(0, ~0U, 0);
	return NULL;
}

static int by_number(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

struct tk_descriptor_pool *tk_descriptor_pool_create(int *fds, size_t count)
{
	qsort(fds, count, sizeof *fds, by_number);
	struct tk_descriptor_pool *pool = TK_NEW(struct tk_descriptor_pool, 1);
	pool->fds = fds;
	pool->count = count;
	sem_init(&pool->settled, 0, 0);
	sem_init(&pool->released, 0, 0);
	if (!count || !tk_helper_thread_start("tokay-pool", hold, pool, &pool->thread)) {
		free(pool);
		return NULL;
	}
	await(&pool->settled);
	if (!pool->holds) {
		tk_descriptor_pool_destroy(pool);
		return NULL;
	}
	for (size_t i = 0; i < count; i++)
		close(fds[i]);
	return pool;
}

void tk_descriptor_pool_destroy(struct tk_descriptor_pool *pool)
{
	if (!pool)
		return;
	sem_post(&pool->released);
	pthread_join(pool->thread, NULL);
	free(pool);
}
