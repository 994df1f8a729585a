// Keeps the few results that were used last.
#pragma once

#include <stdint.h>

#include "base/alloc.h"
#include "base/buffer.h"

struct tk_cache_entry {
	uint64_t hash;
	char *key;
	void *value;
	void (*destroy)(void *value);
};

// Zeroed, it is empty.
struct tk_cache {
	TK_ARRAY(struct tk_cache_entry) entries; // The most recently used is last.
};

void tk_cache_release(struct tk_cache *cache);

// NULL if there is none. A key is text.
void *tk_cache_get(struct tk_cache *cache, struct tk_buffer *key);
// Takes over the value of a new key. Past `limit` entries, the least recently used is destroyed.
void tk_cache_put(struct tk_cache *cache, struct tk_buffer *key, void *value,
		  void (*destroy)(void *value), size_t limit);
