// lives CASE: blocks that outlive a fork, an exec, a full ring, the agent or a segment.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <tokay.h>
#include <unistd.h>

#include "heap/programs/site.h"

#define ALLOCATOR(name)                     \
	SITE void *name(size_t size)        \
	{                                   \
		void *block = malloc(size); \
		KEEP(block);                \
		return block;               \
	}
ALLOCATOR(in_parent)
ALLOCATOR(in_child)
ALLOCATOR(before_exec)
ALLOCATOR(after_exec)
ALLOCATOR(kept)
ALLOCATOR(freed)
ALLOCATOR(flood)

static void wait_for_line(const char *said)
{
	puts(said);
	fflush(stdout);
	while (getchar() > '\n')
		continue;
}

static void fork_and_exec(char *program)
{
	void *parents = in_parent(1000);
	if (!fork()) {
		free(parents);
		in_child(2000);
		_exit(0);
	}
	wait(NULL);
	if (!fork()) {
		before_exec(3000);
		execl(program, program, "after-exec", NULL);
		_exit(1);
	}
	wait(NULL);
}

// The recorder is stopped between the two lines.
static void fill_ring(void)
{
	static void *blocks[2000];
	for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
		blocks[i] = freed(2048);
	kept(5000);
	wait_for_line("ready 1");
	size_t count = 300000;
	for (size_t i = 0; i < count; i++)
		free(flood(2048));
	for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
		free(blocks[i]);
	printf("flood %zu\n", count * 2048);
	wait_for_line("done 1");
}

static void outlive_segments(void)
{
	kept(5000);
	void *block = freed(7000);
	free(flood(9000));
	wait_for_line("ready 1");
	free(block);
}

static void *free_and_allocate(void *block)
{
	free(block);
	return freed(10);
}

static void *outlive_in_thread(void *barrier)
{
	pthread_barrier_wait(barrier);
	pthread_barrier_wait(barrier);
	for (int i = 0; i < 20000; i++)
		free(flood(100));
	return NULL;
}

// Memory that is writable and executable makes the agent withdraw.
static void outlive_agent(void)
{
	void *block = freed(7000);
	pthread_t older;
	pthread_barrier_t barrier;
	pthread_barrier_init(&barrier, NULL, 2);
	pthread_create(&older, NULL, outlive_in_thread, &barrier);
	pthread_barrier_wait(&barrier);
	KEEP(mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1,
		  0));
	pthread_barrier_wait(&barrier);
	kept(5000);
	pthread_join(older, NULL);
	pthread_t thread;
	pthread_create(&thread, NULL, free_and_allocate, block);
	pthread_join(thread, NULL);
}

static struct tokay_heap nodes = {"nodes"};
static char *arena;

SITE void from_pool(size_t offset, size_t count, size_t size)
{
	TOKAY_LABEL("Build");
	for (size_t i = 0; i < count; i++)
		tokay_heap_allocate(&nodes, arena + offset + i * size, size);
}

static void use_pool(void)
{
	arena = kept(100000);
	from_pool(0, 1000, 24);
	from_pool(50001, 1000, 7);
	for (size_t i = 0; i < 100; i++)
		tokay_heap_free(&nodes, arena + i * 24);
	tokay_heap_free(&nodes, arena + 1);
	tokay_heap_free(&nodes, NULL);
	tokay_heap_free_range(&nodes, arena + 50001, (size_t)990 * 7);
	printf("from_pool %d\n", 900 * 24 + 10 * 7);
}

int main(int argc, char **argv)
{
	if (!strcmp(argv[1], "fork"))
		fork_and_exec(argv[0]);
	else if (!strcmp(argv[1], "after-exec"))
		after_exec(4000);
	else if (!strcmp(argv[1], "withdraw"))
		outlive_agent();
	else if (!strcmp(argv[1], "ring"))
		fill_ring();
	else if (!strcmp(argv[1], "segments"))
		outlive_segments();
	else
		use_pool();
	return 0;
}
