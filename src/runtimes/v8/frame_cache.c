// Keeps the frame keys of whole frames.
#include "runtimes/v8/frame_cache.h"

#include "runtimes/v8/functions.h"

enum {
	// After this, other code may have taken the address.
	LIFE_NS = 30000000,
};

TK_SIGSAFE void tk_v8_frame_cache_put(struct tk_v8_frame_cache *cache, uint64_t key,
				      const uint64_t *frame_keys, unsigned count)
{
	if (count <= TK_V8_RECENT_CODES) {
		__auto_type recent = &cache->recent[cache->added++ % TK_V8_RECENT_FRAMES];
		recent->key = key;
		recent->count = count;
		__builtin_memcpy(recent->frame_keys, frame_keys, sizeof recent->frame_keys);
	}
	if (!cache->v8->runtime.memory->is_own) {
		tk_v8_remember_keys(cache->v8, key, frame_keys, count);
		tk_v8_remember(cache->v8, key, cache->now_ns);
	}
}

TK_SIGSAFE unsigned tk_v8_frame_cache_get(struct tk_v8_frame_cache *cache, uint64_t key,
					  bool however_old, uint64_t *frame_keys)
{
	for (unsigned i = 0; i < TK_MIN(cache->added, (unsigned)TK_V8_RECENT_FRAMES); i++) {
		if (cache->recent[i].key == key) {
			__builtin_memcpy(frame_keys, cache->recent[i].frame_keys,
					 sizeof cache->recent[i].frame_keys);
			return cache->recent[i].count;
		}
	}
	uint64_t read_ns, found[TK_MAX_INLINED];
	if (cache->v8->runtime.memory->is_own || !tk_v8_recall(cache->v8, key, &read_ns) ||
	    (!however_old && cache->now_ns - read_ns > LIFE_NS))
		return 0;
	unsigned count = tk_v8_recall_keys(cache->v8, key, found);
	__builtin_memcpy(frame_keys, found, count * sizeof *found);
	return count;
}
