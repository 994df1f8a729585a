// Readies the heap for large tables.
#include "base/heap.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#include <sys/mman.h>
#endif

#include "base/macros.h"

struct tk_heap_reserve tk_heap_reserve(size_t size)
{
#ifdef __GLIBC__
	enum {
		MOST_BYTES = 1 << 30,
	};
	mallopt(M_ARENA_MAX, 1);
	mallopt(M_MMAP_MAX, 0);
	mallopt(M_TRIM_THRESHOLD, INT_MAX);

	size = TK_MIN(size, (size_t)MOST_BYTES);
	size = TK_MIN(size, (size_t)sysconf(_SC_AVPHYS_PAGES) / 2 * (size_t)getpagesize());
	size -= size % TK_HUGE_PAGE_BYTES;
	char *volatile block = size ? aligned_alloc(TK_HUGE_PAGE_BYTES, size) : NULL;
	if (block) {
		struct tk_heap_reserve reserve = {block, size};
		madvise(reserve.start, size, MADV_HUGEPAGE);
		free(block);
		return reserve;
	}
#endif
	return (struct tk_heap_reserve){0};
}
