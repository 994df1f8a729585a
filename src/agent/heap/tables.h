// The cells of the sampled blocks, and the table from a block's address to its cell. See
// wire/heap.h. Nothing here takes a lock, so it is safe in signal handlers and across fork.
#pragma once

#include "agent/session/session.h"

enum {
	// Each byte of the filter counts the sampled blocks that start in so many bytes.
	TK_FILTER_GRANULE_BYTES = 1024,
};

extern _Atomic uint8_t *tk_heap_filter;
extern uint32_t tk_heap_session; // The session whose tables are mapped, or 0.

// Maps the new session's tables, which are empty, from its file. False if there is no memory.
bool tk_heap_tables_open(int fd);

// Whether allocations are being sampled. Unless they are, only the filter may be used.
TK_INLINE bool tk_heap_is_on(void)
{
	return tk_recording() && tk_heap_session == tk_session.number;
}

TK_INLINE _Atomic uint8_t *tk_filter_count(uintptr_t address)
{
	return &tk_heap_filter[address / TK_FILTER_GRANULE_BYTES % TK_HEAP_FILTER_BYTES];
}

// False for nearly every block that was not sampled. This is all that most frees cost.
TK_INLINE bool tk_may_be_sampled(uintptr_t address)
{
	return TK_UNLIKELY(atomic_load_explicit(tk_filter_count(address), memory_order_relaxed));
}

// False if the table is full.
bool tk_table_put(uint32_t heap, uintptr_t address, uint32_t cell);
// Removes the address, and returns its cell. 0 if it is not there.
uint32_t tk_table_take(uint32_t heap, uintptr_t address);

// A cell that is not in use, or 0.
uint32_t tk_cell_take(void);
// Returns one of which the recorder has not heard.
void tk_cell_give_back(uint32_t cell);
// NULL if there is no such cell.
struct tk_heap_cell *tk_cell_at(uint32_t cell);
// Adds it to the list of frees.
void tk_cell_send(uint32_t cell, uint64_t time_ns);
