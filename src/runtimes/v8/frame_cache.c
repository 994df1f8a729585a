// Keeps the codes of whole frames.
#include "runtimes/v8/frame_cache.h"

#include "runtimes/v8/functions.h"

enum {
	// After this, other code may have taken the address.
	LIFE_NS = 30000000,
};

TK_SIGSAFE void tk_v8_frame_cache_put(struct tk_v8_frame_cache *cache, uint64_t key,
				      const uint64_t *codes, unsigned count)
{
	if (count <= TK_V8_RECENT_CODES) {
		__auto_type recent = &cache->recent[cache->added++ % TK_V8_RECENT_FRAMES];
		recent->key = key;
		recent->count = count;
		__builtin_memcpy(recent->codes, codes, sizeof recent->codes);
	}
	if (!cache->v8->runtime.memory->is_own) {
		tk_v8_remember_codes(cache->v8, key, codes, count);
		tk_v8_remember(cache->v8, key, cache->now_ns);
	}
}

TK_SIGSAFE unsigned tk_v8_frame_cache_get(struct tk_v8_frame_cache *cache, uint64_t key,
					  bool however_old, uint64_t *codes)
{
	for (unsigned i = 0; i < TK_MIN(cache->added, (unsigned)TK_V8_RECENT_FRAMES); i++) {
		if (cache->recent[i].key == key) {
			__builtin_memcpy(codes, cache->recent[i].codes,
					 sizeof cache->recent[i].codes);
			return cache->recent[i].count;
		}
	}
	uint64_t read_ns, found[TK_MAX_INLINED];
	if (cache->v8->runtime.memory->is_own || !tk_v8_recall(cache->v8, key, &read_ns) ||
	    (!however_old && cache->now_ns - read_ns > LIFE_NS))
		return 0;
	unsigned count = tk_v8_recall_codes(cache->v8, key, found);
	__builtin_memcpy(codes, found, count * sizeof *found);
	return count;
}
