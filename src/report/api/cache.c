// Keeps the few results that were used last.
#include "report/api/cache.h"

#include <string.h>

#include "base/hash.h"

static struct tk_cache_entry take_entry(struct tk_cache *cache, size_t at)
{
	struct tk_cache_entry *items = cache->entries.items;
	struct tk_cache_entry entry = items[at];
	memmove(items + at, items + at + 1, (--cache->entries.count - at) * sizeof entry);
	return entry;
}

static void drop_oldest(struct tk_cache *cache)
{
	struct tk_cache_entry entry = take_entry(cache, 0);
	free(entry.key);
	entry.destroy(entry.value);
}

void tk_cache_release(struct tk_cache *cache)
{
	while (cache->entries.count)
		drop_oldest(cache);
	TK_CLEAR(cache->entries);
}

void *tk_cache_get(struct tk_cache *cache, struct tk_buffer *key)
{
	const char *text = tk_buffer_string(key);
	uint64_t hash = tk_hash_bytes(text, key->size);
	for (size_t at = cache->entries.count; at--;) {
		if (cache->entries.items[at].hash != hash ||
		    strcmp(cache->entries.items[at].key, text) != 0)
			continue;
		struct tk_cache_entry entry = take_entry(cache, at);
		TK_PUSH(cache->entries, entry);
		return entry.value;
	}
	return NULL;
}

void tk_cache_put(struct tk_cache *cache, struct tk_buffer *key, void *value,
		  void (*destroy)(void *value), size_t limit)
{
	if (cache->entries.count >= limit)
		drop_oldest(cache);
	const char *text = tk_buffer_string(key);
	TK_PUSH(cache->entries, {tk_hash_bytes(text, key->size), tk_strdup(text), value, destroy});
}
