// A hash index over the rows of a table that lives elsewhere. It holds hashes and row numbers;
// the caller compares keys:
//
//	struct tk_probe probe = tk_index_probe(&index, hash);
//	for (uint32_t row; tk_index_next(&index, &probe, &row);)
//		if (keys[row] == key)
//			return row;
//	tk_index_add(&index, &probe, new_row);
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/macros.h"

struct tk_index_slot {
	uint32_t hash;
	uint32_t row_plus_one; // 0 marks a free slot.
};

// Zeroed, it is empty.
struct tk_index {
	struct tk_index_slot *slots;
	uint32_t mask;
	uint32_t count;
};

struct tk_probe {
	uint32_t hash;
	uint32_t at;
};

// Frees the slots, and leaves the index empty. TK_AUTO(index) calls it.
void tk_index_release(struct tk_index *index);
#define tk_auto_index tk_index_release

// Makes room for `count` rows in all.
void tk_index_reserve(struct tk_index *index, size_t count);

TK_INLINE struct tk_probe tk_index_probe(const struct tk_index *index, uint64_t hash)
{
	return (struct tk_probe){.hash = (uint32_t)hash, .at = (uint32_t)hash & index->mask};
}

// Gives the next row with the probe's hash.
TK_INLINE bool tk_index_next(const struct tk_index *index, struct tk_probe *probe, uint32_t *row)
{
	while (index->slots && index->slots[probe->at].row_plus_one) {
		struct tk_index_slot slot = index->slots[probe->at];
		probe->at = (probe->at + 1) & index->mask;
		if (slot.hash == probe->hash) {
			*row = slot.row_plus_one - 1;
			return true;
		}
	}
	return false;
}

TK_INLINE void tk_index_add(struct tk_index *index, const struct tk_probe *probe, uint32_t row)
{
	uint32_t at = probe->at;
	if (TK_UNLIKELY(index->count >= index->mask - index->mask / 4)) {
		tk_index_reserve(index, (size_t)index->count + 1);
		at = probe->hash & index->mask;
	}
	while (index->slots[at].row_plus_one)
		at = (at + 1) & index->mask;
	index->slots[at] = (struct tk_index_slot){.hash = probe->hash, .row_plus_one = row + 1};
	index->count++;
}
