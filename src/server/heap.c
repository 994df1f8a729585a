// Keeps memory at hand for queries.
#include "server/heap.h"

#include <sys/mman.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

enum {
	// What the few results that are kept, and the one being made, take for each stack.
	BYTES_PER_STACK = 160,
};

struct tk_heap_reserve tk_heap_reserve_for(const struct tk_profile *profile)
{
	return tk_heap_reserve((size_t)profile->stacks.count * BYTES_PER_STACK);
}

void tk_heap_warm(struct tk_heap_reserve reserve)
{
	// In steps, because the heap cannot grow during one. Kernels before 5.14 refuse the first.
	for (size_t at = 0; at + TK_HUGE_PAGE_BYTES <= reserve.size; at += TK_HUGE_PAGE_BYTES)
		if (madvise(reserve.start + at, TK_HUGE_PAGE_BYTES, MADV_POPULATE_WRITE))
			break;
}
