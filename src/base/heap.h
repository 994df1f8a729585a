// Readies the heap for large tables. Faulting in small pages, anew for each table, would take half
// the time that a large profile needs to open.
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
// then on the process keeps all that it frees.
struct tk_heap_reserve tk_heap_reserve(size_t size);
