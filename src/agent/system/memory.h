// The agent's memory. It takes little address space, grows with use, and is never locked, so that
// the program's own limits leave the program what they would without it.
//
// Nothing here uses libc or takes a lock, so all of it may be called from a signal handler.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "wire/ring.h"

// Zeroed private memory, or NULL if there is none or the agent has had its share of a limit.
// `wanted` is a hint for its address.
void *tk_memory_map_at(uintptr_t wanted, size_t size);
void tk_memory_unmap(void *memory, size_t size);

TK_INLINE void *tk_memory_map(size_t size)
{
	return tk_memory_map_at(0, size);
}

// Maps more of the file that is mapped at the page `anchor`, from `distance` bytes further on. The
// agent keeps no descriptor, since the program may close or count them. Unless `place` is NULL,
// the new mapping replaces the one there. Returns NULL on failure.
void *tk_memory_map_more(const void *anchor, size_t distance, size_t size, void *place);

// How much address space the agent has taken.
extern _Atomic size_t tk_memory_bytes;

// By how much each resource's limit has been raised for the agent's sake. It may take that too.
extern size_t tk_memory_granted[];

struct tk_address_range {
	uintptr_t start;
	uintptr_t end;
};

// The lowest of the agent's private mappings that ends above `address`. Without one, it starts at
// UINTPTR_MAX. The kernel may have merged it with a mapping of the program's.
struct tk_address_range tk_memory_next(uintptr_t address);

// The program has called mlockall with MCL_FUTURE.
extern bool tk_memory_would_be_locked;

// The writer's view of a ring in shared memory, of which only the part in use is mapped.
struct tk_ring_writer {
	struct tk_ring *ring;
	uint8_t *data;
	uint32_t mapped; // Bytes at `data`.
	uint32_t capacity;
	const uint8_t *anchor; // A mapped page of the same file, `distance` bytes before the data.
	size_t distance;
	bool is_apart; // Otherwise `data` is unmapped, or the end of the anchor's own mapping.
};

bool tk_ring_writer_grow(struct tk_ring_writer *writer, uint32_t bytes);

// The anchor now maps another file. Makes the ring follow, at the same address, so that a thread
// that is still writing to the old one comes to no harm.
bool tk_ring_writer_follow(const struct tk_ring_writer *writer);

// As tk_ring_reserve().
TK_INLINE void *tk_ring_write(struct tk_ring_writer *writer, uint16_t kind, uint32_t size)
{
	if (TK_UNLIKELY(writer->mapped < writer->capacity)) {
		uint32_t reach = tk_ring_reach(writer->ring, writer->capacity, size);
		if (reach > writer->mapped && !tk_ring_writer_grow(writer, reach)) {
			atomic_fetch_add_explicit(&writer->ring->lost, 1, memory_order_relaxed);
			return NULL;
		}
	}
	return tk_ring_reserve(writer->ring, writer->data, writer->capacity, kind, size);
}
