// Gives each of the program's heaps a number, by its name.
#include "agent/heap/pools.h"

#include <string.h>

#include "agent/heap/blocks.h"

enum {
	// Blocks most often start at multiples of this.
	USUAL_ALIGNMENT = 16,
};

static char names[TK_MAX_HEAPS][TK_HEAP_NAME_BYTES];
static _Atomic uint32_t heap_count = TK_FIRST_POOL;
static _Atomic uint32_t shared_in_session[TK_MAX_HEAPS];

// 0 if it has none yet.
static uint32_t number_of(const struct tokay_heap *heap)
{
	uint64_t number = __atomic_load_n(&heap->number, __ATOMIC_ACQUIRE);
	return number >= TK_FIRST_POOL && number < TK_MAX_HEAPS ? (uint32_t)number : 0;
}

// The last number is shared by all that come too late for one of their own. Two threads may give
// one name two numbers, which the recorder shows as one heap.
static uint32_t number_for_name(const char *name)
{
	for (uint32_t number = TK_FIRST_POOL; number < heap_count; number++)
		if (!strncmp(names[number], name, TK_HEAP_NAME_BYTES - 1))
			return number;
	uint32_t number = heap_count;
	while (number < TK_MAX_HEAPS - 1 &&
	       !atomic_compare_exchange_weak(&heap_count, &number, number + 1))
		continue;
	name = number < TK_MAX_HEAPS - 1 ? name : "other pools";
	memcpy(names[number], name, strnlen(name, TK_HEAP_NAME_BYTES - 1));
	return number;
}

static uint32_t announce(struct tokay_heap *heap)
{
	if (!number_of(heap)) {
		uint64_t none = 0;
		uint32_t found = number_for_name(heap->name && *heap->name ? heap->name : "pool");
		__atomic_compare_exchange_n(&heap->number, &none, found, false, __ATOMIC_RELEASE,
					    __ATOMIC_RELAXED);
	}
	uint32_t number = number_of(heap);
	if (number && shared_in_session[number] != tk_session.number) {
		memcpy(tk_session.shared->heap.names[number], names[number], TK_HEAP_NAME_BYTES);
		shared_in_session[number] = tk_session.number;
	}
	return number;
}

void tk_heap_pool_allocate(struct tokay_heap *heap, const void *block, size_t size,
			   uintptr_t caller_sp)
{
	if (tk_heap_skips(size) || !tk_heap_samples(size))
		return;
	uint32_t number = announce(heap);
	if (number)
		tk_heap_add(number, (uintptr_t)block, size, caller_sp);
}

void tk_heap_pool_free(struct tokay_heap *heap, const void *block)
{
	// Only a heap that has had a sample has a number, and by then there is a filter.
	uint32_t number = number_of(heap);
	if (number && tk_heap_filter && tk_may_be_sampled((uintptr_t)block))
		tk_heap_remove(number, (uintptr_t)block);
}

// The table cannot list a range, so each address is tried for as long as the filter counts a block.
static void free_in_granule(uint32_t number, uintptr_t start, uintptr_t end)
{
	uintptr_t aligned = (start + USUAL_ALIGNMENT - 1) & -(uintptr_t)USUAL_ALIGNMENT;
	for (uintptr_t at = aligned; at < end && tk_may_be_sampled(at); at += USUAL_ALIGNMENT)
		tk_heap_remove(number, at);
	for (uintptr_t at = start; at < end && tk_may_be_sampled(at); at++)
		tk_heap_remove(number, at);
}

void tk_heap_pool_free_range(struct tokay_heap *heap, const void *start, size_t size)
{
	uint32_t number = number_of(heap);
	uintptr_t at = (uintptr_t)start, end = at + size;
	while (number && tk_heap_is_on() && at < end) {
		uintptr_t next = TK_MIN(at | (TK_FILTER_GRANULE_BYTES - 1), end - 1) + 1;
		free_in_granule(number, at, next);
		at = next;
	}
}
