// The table is a series of hash tables. An address goes into the first whose bucket has room, so no
// entry ever moves, and removing one leaves no tombstone.
#include "agent/heap/tables.h"

enum {
	BUCKET_KEYS = 8, // One cache line.
	// These are mapped at once, since an agent that has withdrawn can map no more.
	EARLY_LEVELS = 3,
	HEAP_SHIFT = 56,
};

_Atomic uint8_t *tk_heap_filter;
uint32_t tk_heap_session;

static void *anchor; // The first page of the heap's part of the file.
static char *_Atomic levels[TK_HEAP_LEVELS];
static _Atomic uint32_t levels_with_keys;
static _Atomic uint32_t cells_made;

static size_t level_bytes(uint32_t level)
{
	return tk_level_entries(level) * TK_LEVEL_ENTRY_BYTES;
}

static bool map_level(uint32_t level)
{
	if (level >= tk_session.heap_levels)
		return false;
	if (levels[level])
		return true;
	char *memory = tk_memory_map_more(anchor, tk_level_offset(level), level_bytes(level), NULL);
	if (memory && !atomic_compare_exchange_strong(&levels[level], &(char *){NULL}, memory))
		tk_memory_unmap(memory, level_bytes(level));
	return levels[level];
}

// A child of fork puts its own tables where its parent's were. It may have been forked by a signal
// handler, in the middle of a look-up.
bool tk_heap_tables_open(int fd)
{
	void *page = tk_session.heap_levels
			     ? tk_session_map(anchor, fd, tk_shared_bytes(tk_session.slot_count),
					      TK_PAGE_BYTES)
			     : NULL;
	if (!page)
		return false;
	anchor = page;
	void *filter = tk_memory_map_more(anchor, 0, TK_HEAP_FILTER_BYTES, (void *)tk_heap_filter);
	if (!filter)
		return false;
	tk_heap_filter = filter;
	for (uint32_t level = 0; level < TK_HEAP_LEVELS; level++) {
		if (level >= tk_session.heap_levels)
			levels[level] = NULL;
		else if (!levels[level] && level < EARLY_LEVELS)
			map_level(level);
		else if (levels[level] && !tk_memory_map_more(anchor, tk_level_offset(level),
							      level_bytes(level), levels[level]))
			return false;
	}
	levels_with_keys = cells_made = 0;
	tk_heap_session = tk_session.number;
	return levels[0];
}

struct bucket {
	_Atomic uint64_t *keys;
	_Atomic uint32_t *cells;
};

// A pool's block may have the address of the malloc block that it lies in.
TK_INLINE uint64_t key_of(uint32_t heap, uintptr_t address)
{
	return address ^ (uint64_t)heap << HEAP_SHIFT;
}

TK_INLINE struct bucket bucket_of(uint64_t key, uint32_t level)
{
	size_t entries = tk_level_entries(level);
	uint64_t hash = key * UINT64_C(0x9e3779b97f4a7c15);
	hash = (hash ^ hash >> 32) * UINT64_C(0xbf58476d1ce4e5b9) >> 32;
	size_t first = hash * BUCKET_KEYS & (entries - 1);
	_Atomic uint64_t *keys = (void *)(levels[level] + entries * sizeof(struct tk_heap_cell));
	return (struct bucket){keys + first, (_Atomic uint32_t *)(keys + entries) + first};
}

// A count that reaches its limit stays there.
static void count_in_filter(uintptr_t address, int change)
{
	_Atomic uint8_t *count = tk_filter_count(address);
	for (uint8_t old = *count; old != UINT8_MAX;)
		if (atomic_compare_exchange_weak(count, &old, (uint8_t)(old + change)))
			return;
}

bool tk_table_put(uint32_t heap, uintptr_t address, uint32_t cell)
{
	uint64_t key = key_of(heap, address);
	for (uint32_t level = 0; map_level(level); level++) {
		atomic_compare_exchange_strong(&levels_with_keys, &(uint32_t){level}, level + 1);
		struct bucket bucket = bucket_of(key, level);
		for (size_t i = 0; i < BUCKET_KEYS; i++) {
			if (bucket.keys[i] ||
			    !atomic_compare_exchange_strong(&bucket.keys[i], &(uint64_t){0}, key))
				continue;
			// Nobody can free the block before its allocation returns.
			atomic_store_explicit(&bucket.cells[i], cell, memory_order_release);
			count_in_filter(address, 1);
			return true;
		}
	}
	return false;
}

uint32_t tk_table_take(uint32_t heap, uintptr_t address)
{
	uint64_t key = key_of(heap, address);
	for (uint32_t level = 0, end = address ? levels_with_keys : 0; level < end; level++) {
		struct bucket bucket = bucket_of(key, level);
		for (size_t i = 0; i < BUCKET_KEYS; i++) {
			if (atomic_load_explicit(&bucket.keys[i], memory_order_relaxed) != key)
				continue;
			uint32_t cell = bucket.cells[i];
			if (!atomic_compare_exchange_strong(&bucket.keys[i], &(uint64_t){key}, 0))
				return 0;
			count_in_filter(address, -1);
			return cell;
		}
	}
	return 0;
}

struct tk_heap_cell *tk_cell_at(uint32_t cell)
{
	uint32_t level = tk_level_of_cell(cell);
	if (!cell || level == TK_HEAP_LEVELS || !levels[level])
		return NULL;
	return (struct tk_heap_cell *)levels[level] + (cell - tk_level_first_cell(level));
}

static uint32_t take_spare_cell(void)
{
	_Atomic uint64_t *list = &tk_session.shared->heap.spare;
	uint64_t spare = *list;
	for (const struct tk_heap_cell *first; (first = tk_cell_at((uint32_t)spare));)
		if (atomic_compare_exchange_weak(list, &spare, tk_spare_with(spare, first->next)))
			return (uint32_t)spare;
	return 0;
}

static uint32_t make_cell(void)
{
	for (uint32_t last = cells_made; map_level(tk_level_of_cell(last + 1));)
		if (atomic_compare_exchange_weak(&cells_made, &last, last + 1))
			return last + 1;
	return 0;
}

uint32_t tk_cell_take(void)
{
	uint32_t cell = take_spare_cell();
	if (cell)
		tk_cell_at(cell)->shrinks = 0;
	return cell ? cell : make_cell();
}

void tk_cell_give_back(uint32_t cell)
{
	_Atomic uint64_t *list = &tk_session.shared->heap.spare;
	uint64_t spare = *list;
	do
		tk_cell_at(cell)->next = (uint32_t)spare;
	while (!atomic_compare_exchange_weak(list, &spare, tk_spare_with(spare, cell)));
}

void tk_cell_send(uint32_t cell, uint64_t time_ns)
{
	struct tk_heap_cell *sent = tk_cell_at(cell);
	if (!sent)
		return;
	sent->time_ns = time_ns;
	_Atomic uint32_t *list = &tk_session.shared->heap.freed;
	uint32_t newest = *list;
	do
		atomic_store_explicit(&sent->next, newest, memory_order_relaxed);
	while (!atomic_compare_exchange_weak(list, &newest, cell));
}
