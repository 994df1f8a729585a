// Keeps memory at hand for queries.
#include "server/heap.h"

#include <limits.h>
#include <malloc.h>
#include <sys/mman.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

enum {
	// What the few results that are kept, and the one being made, take for each stack.
	BYTES_PER_STACK = 160,
	MOST_BYTES = 1 << 30,
	HUGE_PAGE_BYTES = 2 << 20,
};

struct tk_heap_reserve tk_heap_reserve_for(const struct tk_profile *profile)
{
	mallopt(M_ARENA_MAX, 1);
	mallopt(M_MMAP_MAX, 0);
	mallopt(M_TRIM_THRESHOLD, INT_MAX);

	size_t size = TK_MIN((size_t)profile->stacks.count * BYTES_PER_STACK, (size_t)MOST_BYTES);
	size -= size % HUGE_PAGE_BYTES;
	size = TK_MIN(size, (size_t)sysconf(_SC_AVPHYS_PAGES) / 2 * (size_t)getpagesize());
	struct tk_heap_reserve reserve = {size ? aligned_alloc(HUGE_PAGE_BYTES, size) : NULL, size};
	if (!reserve.start)
		return (struct tk_heap_reserve){0};
	madvise(reserve.start, size, MADV_HUGEPAGE);
	// The pages stay in the heap, and only their address is used from here on.
	char *volatile block = reserve.start;
	free(block);
	return reserve;
}

void tk_heap_warm(struct tk_heap_reserve reserve)
{
	// In steps, because the heap cannot grow during one. Kernels before 5.14 refuse the first.
	for (size_t at = 0; at + HUGE_PAGE_BYTES <= reserve.size; at += HUGE_PAGE_BYTES)
		if (madvise(reserve.start + at, HUGE_PAGE_BYTES, MADV_POPULATE_WRITE))
			break;
}
