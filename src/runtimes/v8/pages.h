// The set of pages that V8 has mapped for reading in this process. The agent keeps it, so that a
// signal handler can follow a pointer that may be stale, with no system call and no fault.
//
// Whoever unmaps a page takes it out of the set first, and then waits until there are no readers.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "base/hash.h"

enum {
	TK_V8_PAGE_BYTES = 4096,
	// V8's heap comes in aligned chunks of this size, each at a random address.
	TK_V8_CHUNK_BYTES = 64 * TK_V8_PAGE_BYTES,
	TK_V8_CHUNK_SLOTS = 1 << 16,
	TK_V8_CHUNK_PROBES = 32,
};

// A slot with no pages may go to another chunk. Its `key` is set before its `pages`.
struct tk_v8_chunk {
	_Atomic uint64_t key;   // The chunk's number plus one; 0 in a slot that was never used.
	_Atomic uint64_t pages; // A bit for each.
};

struct tk_v8_pages {
	_Atomic uint32_t readers;
	_Atomic bool is_complete; // It has all of V8's heap, so no other address is an object's.
	atomic_flag is_locked;    // By a writer.
	_Alignas(64) struct tk_v8_chunk chunks[TK_V8_CHUNK_SLOTS];
};

extern struct tk_v8_pages *_Atomic tk_v8_own_pages; // NULL unless the agent keeps them.

TK_INLINE struct tk_v8_chunk *tk_v8_chunk_slot(struct tk_v8_pages *set, uint64_t key,
					       unsigned probe)
{
	return &set->chunks[(tk_hash_u64(key) + probe) % TK_V8_CHUNK_SLOTS];
}

// The bits of the readable pages in the chunk that holds `address`.
TK_INLINE uint64_t tk_v8_readable_pages(struct tk_v8_pages *set, uint64_t address)
{
	uint64_t key = address / TK_V8_CHUNK_BYTES + 1;
	for (unsigned probe = 0; probe < TK_V8_CHUNK_PROBES; probe++) {
		struct tk_v8_chunk *slot = tk_v8_chunk_slot(set, key, probe);
		uint64_t pages = slot->pages, found = slot->key;
		if (found == key || !found)
			return found ? pages : 0;
	}
	return 0;
}
