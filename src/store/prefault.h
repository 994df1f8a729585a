// Asks for many pages in one call. Faulting them in one by one takes a fifth of the time that a
// large recording needs to open.
#pragma once

#include <stdint.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/mman.h>
#endif

#include "base/macros.h"

// Says that `size` bytes at `start` are about to be written. It is only a hint.
TK_INLINE void tk_prefault(void *start, size_t size)
{
#ifdef MADV_POPULATE_WRITE
	enum {
		FEWEST_PAGES = 8
	};
	size_t page = (size_t)getpagesize(), before = (uintptr_t)start % page;
	if (size >= FEWEST_PAGES * page)
		madvise((char *)start - before, size + before, MADV_POPULATE_WRITE);
#endif
}
