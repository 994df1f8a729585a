// Reads a ring that the profiled program may have scribbled over.
#include "record/system/ring_reader.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// More records than a thread can try to write between two rounds of the recorder's.
#define MOST_LOST (UINT64_C(1) << 32)

uint64_t tk_ring_head(const struct tk_ring_reader *reader)
{
	return atomic_load_explicit(&reader->ring->head, memory_order_acquire);
}

void tk_ring_unmap(struct tk_ring_reader *reader)
{
	if (reader->mapped_bytes)
		munmap((void *)reader->data, reader->mapped_bytes);
	reader->mapped_bytes = 0;
}

// Makes the ring's first `bytes` readable.
static bool reach(struct tk_ring_reader *reader, uint32_t bytes)
{
	if (!reader->fd || bytes <= reader->mapped_bytes)
		return true;
	uint32_t size = (uint32_t)getpagesize();
	while (size < bytes)
		size *= 2;
	void *data =
		mmap(NULL, size, PROT_READ, MAP_SHARED, *reader->fd, (off_t)reader->file_offset);
	if (data == MAP_FAILED)
		return false;
	tk_ring_unmap(reader);
	reader->data = data;
	reader->mapped_bytes = size;
	return true;
}

const struct tk_record *tk_ring_next(struct tk_ring_reader *reader, uint64_t limit,
				     tk_record_copy *copy)
{
	while (reader->position < limit) {
		// The writer moves on to the ring's start only when all that it wrote has been
		// read.
		uint64_t floor = atomic_load_explicit(&reader->ring->floor, memory_order_relaxed);
		if (floor > reader->position && floor - reader->position <= reader->capacity) {
			reader->position = floor;
			continue;
		}
		uint32_t offset = (uint32_t)reader->position & (reader->capacity - 8);
		uint64_t room =
			TK_MIN(limit - reader->position, (uint64_t)reader->capacity - offset);
		// Without address space the records stay, and the writer counts those that it
		// drops.
		if (!reach(reader, offset + (uint32_t)room))
			return NULL;
		struct tk_record header =
			*(const volatile struct tk_record *)(reader->data + offset);
		if (limit - reader->position > reader->capacity || header.size < sizeof header ||
		    header.size % 8 || header.size > room) {
			reader->damaged = true;
			reader->position = limit;
			return NULL;
		}
		reader->position += header.size;
		if (header.kind == TK_RECORD_PADDING)
			continue;
		TK_RESERVE(*copy, header.size / 8);
		memcpy(copy->items, reader->data + offset, header.size);
		return memcpy(copy->items, &header, sizeof header);
	}
	return NULL;
}

uint64_t tk_ring_release(struct tk_ring_reader *reader)
{
	if (atomic_load_explicit(&reader->ring->tail, memory_order_relaxed) != reader->position)
		atomic_store_explicit(&reader->ring->tail, reader->position, memory_order_release);
	uint64_t total = atomic_load_explicit(&reader->ring->lost, memory_order_relaxed);
	uint64_t lost = total - reader->lost_seen;
	reader->lost_seen = total;
	if (lost < MOST_LOST)
		return lost;
	reader->damaged = true;
	return 0;
}
