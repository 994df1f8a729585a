// Keeps files open in a thread's own descriptor table.
#include "record/outside/fd_shelf.h"

#include <semaphore.h>
#include <unistd.h>

#include "base/alloc.h"
#include "record/helper_thread.h"

struct tk_fd_shelf {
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
	struct tk_fd_shelf *shelf = argument;
	// Containers filter unshare, but not this.
	shelf->holds =
		!close_range((unsigned)shelf->fds[shelf->count - 1] + 1, ~0U, CLOSE_RANGE_UNSHARE);
	for (size_t i = 0; shelf->holds && i < shelf->count; i++) {
		int first = i ? shelf->fds[i - 1] + 1 : 0;
		if (first < shelf->fds[i])
			close_range((unsigned)first, (unsigned)shelf->fds[i] - 1, 0);
	}
	sem_post(&shelf->settled);
	await(&shelf->released);
	if (shelf->holds)
		close_range(0, ~0U, 0);
	return NULL;
}

static int by_number(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

struct tk_fd_shelf *tk_fd_shelf_create(int *fds, size_t count)
{
	qsort(fds, count, sizeof *fds, by_number);
	struct tk_fd_shelf *shelf = TK_NEW(struct tk_fd_shelf, 1);
	shelf->fds = fds;
	shelf->count = count;
	sem_init(&shelf->settled, 0, 0);
	sem_init(&shelf->released, 0, 0);
	if (!count || !tk_helper_thread_start("tokay-shelf", hold, shelf, &shelf->thread)) {
		free(shelf);
		return NULL;
	}
	await(&shelf->settled);
	if (!shelf->holds) {
		tk_fd_shelf_destroy(shelf);
		return NULL;
	}
	for (size_t i = 0; i < count; i++)
		close(fds[i]);
	return shelf;
}

void tk_fd_shelf_destroy(struct tk_fd_shelf *shelf)
{
	if (!shelf)
		return;
	sem_post(&shelf->released);
	pthread_join(shelf->thread, NULL);
	free(shelf);
}
