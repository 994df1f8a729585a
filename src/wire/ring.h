// A queue of records in shared memory, with one writer and one reader. The writer never waits.
//
// Positions only grow; a record lies at its position modulo the ring's size, and never wraps.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/macros.h"

enum {
	// An empty ring starts again from its first byte once it is this far in, so that the rest
	// becomes resident only if the recorder falls behind.
	TK_RING_WARM_BYTES = 24 * 1024,
	TK_RECORD_PADDING = 0, // The kind of a record that only fills the ring's end.
};

struct tk_record {
	uint32_t size; // With this header; a multiple of 8.
	uint16_t kind;
	uint16_t flags;
};

struct tk_ring {
	_Alignas(64) _Atomic uint64_t head; // The end of what is written.
	_Atomic uint64_t floor;             // Nothing below it is to be read.
	_Atomic uint64_t lost;              // Records for which there was no room.
	_Alignas(64) _Atomic uint64_t tail; // The end of what is read.
};

TK_INLINE uint32_t tk_record_size(size_t bytes)
{
	return (uint32_t)((bytes + 7) & ~(size_t)7);
}

// An empty ring goes back to its first byte, instead of writing `size` more at `offset`.
TK_INLINE bool tk_ring_restarts(bool empty, uint32_t offset, uint32_t capacity, uint32_t size)
{
	return empty && (offset >= TK_RING_WARM_BYTES || size > capacity - offset);
}

TK_INLINE uint64_t tk_ring_tail(const struct tk_ring *ring)
{
	return TK_MAX(atomic_load_explicit(&ring->tail, memory_order_acquire),
		      atomic_load_explicit(&ring->floor, memory_order_relaxed));
}

// How far into the ring's bytes a record of `size` may reach, if it is reserved now.
TK_INLINE uint32_t tk_ring_reach(const struct tk_ring *ring, uint32_t capacity, uint32_t size)
{
	uint64_t head = atomic_load_explicit(&ring->head, memory_order_relaxed);
	uint32_t offset = (uint32_t)head & (capacity - 8);
	return tk_ring_restarts(head == tk_ring_tail(ring), offset, capacity, size) ? size
										    : offset + size;
}

// Returns a record of `size` bytes to fill in and then publish, or NULL, counting a loss.
// `capacity`, the size of `data`, is a power of two.
TK_INLINE void *tk_ring_reserve(struct tk_ring *ring, uint8_t *data, uint32_t capacity,
				uint16_t kind, uint32_t size)
{
	uint64_t head = atomic_load_explicit(&ring->head, memory_order_relaxed);
	uint64_t tail = tk_ring_tail(ring);
	uint32_t offset = (uint32_t)head & (capacity - 8), to_end = capacity - offset;
	bool restart = tk_ring_restarts(head == tail, offset, capacity, size);
	uint32_t skipped = restart || size > to_end ? to_end : 0;

	if (TK_UNLIKELY(size > capacity || (!restart && head + skipped + size - tail > capacity))) {
		atomic_fetch_add_explicit(&ring->lost, 1, memory_order_relaxed);
		return NULL;
	}
	if (TK_UNLIKELY(skipped)) {
		if (restart)
			atomic_store_explicit(&ring->floor, head + skipped, memory_order_relaxed);
		else
			*(struct tk_record *)(data + offset) = (struct tk_record){.size = skipped};
		atomic_store_explicit(&ring->head, head + skipped, memory_order_release);
		offset = 0;
	}
	struct tk_record *record = (struct tk_record *)(data + offset);
	*record = (struct tk_record){.size = size, .kind = kind};
	return record;
}

TK_INLINE void tk_ring_publish(struct tk_ring *ring, const struct tk_record *record)
{
	uint64_t head = atomic_load_explicit(&ring->head, memory_order_relaxed);
	atomic_store_explicit(&ring->head, head + record->size, memory_order_release);
}
