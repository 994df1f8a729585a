// Reads a ring that the profiled program may have scribbled over.
#pragma once

#include "base/alloc.h"
#include "wire/ring.h"

// Set the first three, and zero the rest.
struct tk_ring_reader {
	struct tk_ring *ring;
	const uint8_t *data;
	uint32_t capacity;
	// Or leave `data` NULL and set these, to have the ring mapped only as far as it is used.
	const int *fd;
	size_t file_offset;

	uint32_t mapped_bytes;
	uint64_t position;
	uint64_t lost_seen;
	bool damaged; // Something made no sense, and was skipped. The caller clears it.
};

// Unmaps what the reader has mapped itself.
void tk_ring_unmap(struct tk_ring_reader *reader);

// Holds one record, out of the program's reach.
typedef TK_ARRAY(uint64_t) tk_record_copy;

// How far the writer has got.
uint64_t tk_ring_head(const struct tk_ring_reader *reader);

// Copies out the next record before `limit`, an earlier answer of tk_ring_head(), or returns NULL.
// Only its size is checked.
const struct tk_record *tk_ring_next(struct tk_ring_reader *reader, uint64_t limit,
				     tk_record_copy *copy);

// Gives the space of the records read back to the writer, and returns how many it has had to drop
// since the last call.
uint64_t tk_ring_release(struct tk_ring_reader *reader);
