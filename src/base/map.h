// A map from 64-bit keys to 32-bit values.
#pragma once

#include "base/alloc.h"
#include "base/index.h"

struct tk_map_entry {
	uint64_t key;
	uint32_t value;
};

// Zeroed, it is empty.
struct tk_map {
	TK_ARRAY(struct tk_map_entry) entries; // In the order added.
	struct tk_index index;
};

// Frees the entries, and leaves the map empty. TK_AUTO(map) calls it.
void tk_map_release(struct tk_map *map);
#define tk_auto_map tk_map_release

// The key's value, or UINT32_MAX.
uint32_t tk_map_get(const struct tk_map *map, uint64_t key);

// Where the key's value is kept, until the next key is added. A new key starts at UINT32_MAX.
uint32_t *tk_map_slot(struct tk_map *map, uint64_t key);
