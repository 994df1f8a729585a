// Prepares malloc's heap for large tables. Without this, page faults on small pages would take half
// of the time needed to open a large profile.
#pragma once

#include <stddef.h>

enum {
	TK_HUGE_PAGE_BYTES = 2 << 20,
};

struct tk_heap_reserve {
	char *start; // The memory is free: only its address may be used.
	size_t size;
};

// Grows the heap by up to `size` bytes of huge pages, which cost nothing until they are used. From
// then on freed memory is never returned to the kernel.
struct tk_heap_reserve tk_heap_reserve(size_t size);
