// Keeps the frame keys of whole frames, by their return addresses, so that a walk need not read the
// heap.
//
// Within one walk an address has one meaning, and a deep stack repeats a few. The recorder also
// keeps frames from walk to walk, since each page that it reads costs it a system call.
#pragma once

#include "runtimes/v8/v8.h"

enum {
	TK_V8_RECENT_FRAMES = 5,
	TK_V8_RECENT_CODES = 6,
};

struct tk_v8_frame_cache {
	struct tk_v8 *v8;
	uint64_t now_ns;
	unsigned added;
	struct {
		uint64_t key;
		unsigned count;
		uint64_t frame_keys[TK_V8_RECENT_CODES];
	} recent[TK_V8_RECENT_FRAMES];
};

TK_INLINE void tk_v8_frame_cache_start(struct tk_v8_frame_cache *cache, struct tk_v8 *v8,
				       uint64_t now_ns)
{
	cache->v8 = v8;
	cache->now_ns = now_ns;
	cache->added = 0;
}

// `frame_keys` has room for TK_MAX_INLINED in both.
void tk_v8_frame_cache_put(struct tk_v8_frame_cache *cache, uint64_t key,
			   const uint64_t *frame_keys, unsigned count);
// Returns their number. With 0, `frame_keys` is unchanged. An answer `however_old` is for a frame
// that can no longer be read.
unsigned tk_v8_frame_cache_get(struct tk_v8_frame_cache *cache, uint64_t key, bool however_old,
			       uint64_t *frame_keys);
