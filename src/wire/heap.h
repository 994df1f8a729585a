// How sampled allocations and their frees reach the recorder.
//
// An allocation is a record in its thread's event ring. Its free uses no ring, so that it can never
// be lost: each sampled block owns a cell in shared memory, the free links that cell into a list,
// and the recorder reads the list and hands the cells back.
//
// The cells lie at the end of the shared file, with the agent's table of sampled addresses. That
// part is a filter and then up to TK_HEAP_LEVELS levels, each four times the size of the last and
// mapped only when it is needed.
#pragma once

#include "wire/ring.h"

enum tk_heap_number {
	TK_HEAP_MALLOC,
	TK_HEAP_MMAP,
	TK_HEAP_PYTHON,
	TK_HEAP_JAVA,
	TK_FIRST_POOL, // These are the program's own, which it reports through libtokay.
	TK_MAX_HEAPS = 32,
};

enum {
	TK_HEAP_NAME_BYTES = 64,
	TK_HEAP_LEVELS = 8,
	TK_FIRST_LEVEL_ENTRIES = 4096,
	TK_HEAP_FILTER_BYTES = 2 << 20,
	TK_MOST_HEAP_INTERVAL = 1 << 30,
	TK_MOST_TYPE_BYTES = 1024,
	// How many of the outermost frames an allocation can share with its thread's last one.
	TK_MOST_KEPT_FRAMES = 128,
	TK_RECORD_ALLOCATION = 64, // In the event ring.
};

// What the agent could not follow.
enum tk_heap_gap {
	TK_GAP_OWN_MALLOC = 1 << 0,      // The program's file defines malloc.
	TK_GAP_NO_MEMORY = 1 << 1,       // Its tables could not be mapped, so nothing is sampled.
	TK_GAP_MAPPINGS = 1 << 2,        // It missed a call that maps or unmaps memory.
	TK_GAP_RUNTIME_REFUSED = 1 << 3, // A runtime would not report its objects.
};

struct tk_shared_heap {
	uint32_t levels; // How many the file has room for. 0 if it has no such part.
	_Atomic uint32_t gaps;
	_Atomic uint32_t freed; // The newest cell in the list of frees, or 0.
	// The first of the cells that can be used again, or 0. The upper half counts changes.
	_Atomic uint64_t spare;
	_Atomic uint64_t lost[TK_MAX_HEAPS];
	char names[TK_MAX_HEAPS][TK_HEAP_NAME_BYTES]; // Of the pools.
};

// Cells are numbered through the levels, and number 0 is not used.
struct tk_heap_cell {
	uint64_t time_ns;
	uint64_t bytes_left; // Of a mapping.
	_Atomic uint32_t next;
	// Unless it is 0, this cell is no block's. It says that a part of the mapping with that
	// cell was unmapped.
	uint32_t shrinks;
};

TK_INLINE uint64_t tk_spare_with(uint64_t spare, uint32_t first)
{
	return ((spare >> 32) + 1) << 32 | first;
}

// A level is an array of cells, one of the table's keys, and one of its values.
#define TK_LEVEL_ENTRY_BYTES (sizeof(struct tk_heap_cell) + sizeof(uint64_t) + sizeof(uint32_t))

TK_INLINE uint32_t tk_level_entries(uint32_t level)
{
	return (uint32_t)TK_FIRST_LEVEL_ENTRIES << 2 * level;
}

TK_INLINE uint32_t tk_level_first_cell(uint32_t level)
{
	return (tk_level_entries(level) - TK_FIRST_LEVEL_ENTRIES) / 3;
}

// TK_HEAP_LEVELS if there is no such cell.
TK_INLINE uint32_t tk_level_of_cell(uint32_t cell)
{
	uint32_t level = 0;
	while (level < TK_HEAP_LEVELS && cell >= tk_level_first_cell(level + 1))
		level++;
	return level;
}

// Where a level starts in the heap's part of the file, and so the size of one with so many levels.
TK_INLINE size_t tk_level_offset(uint32_t level)
{
	return TK_HEAP_FILTER_BYTES + tk_level_first_cell(level) * TK_LEVEL_ENTRY_BYTES;
}

enum {
	TK_ALLOCATION_TRUNCATED = 1 << 0,
	TK_ALLOCATION_HAS_TYPE = 1 << 1, // Its name follows the frame keys, and ends in a zero.
	TK_ALLOCATION_HEAP_SHIFT = 8,    // The rest of the flags is its enum tk_heap_number.
};

struct tk_allocation_record {
	struct tk_record record;
	uint64_t time_ns;
	uint64_t size;
	uint32_t cell;
	uint32_t interval; // The mean bytes between two samples.
	uint32_t thinning; // While the ring is filling up, only one sample in so many is sent.
	uint16_t kept;     // Outer frames that it shares with the last allocation in this ring.
	uint16_t count;
	uint64_t frame_keys[]; // The others, outermost first.
};
