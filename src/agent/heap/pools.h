// Samples the blocks that a program reports through libtokay. These are the calls of wire/link.h.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <tokay.h>

void tk_heap_pool_allocate(struct tokay_heap *heap, const void *block, size_t size,
			   uintptr_t caller_sp);
void tk_heap_pool_free(struct tokay_heap *heap, const void *block);
void tk_heap_pool_free_range(struct tokay_heap *heap, const void *start, size_t size);
