// A map from 64-bit keys to 32-bit values.
#include "base/map.h"

#include <stdlib.h>

#include "base/hash.h"

void tk_map_release(struct tk_map *map)
{
	free(map->entries.items);
	tk_index_release(&map->index);
	*map = (struct tk_map){0};
}

static uint32_t *find(const struct tk_map *map, uint64_t key, struct tk_probe *probe)
{
	*probe = tk_index_probe(&map->index, tk_hash_u64(key));
	for (uint32_t row; tk_index_next(&map->index, probe, &row);)
		if (map->entries.items[row].key == key)
			return &map->entries.items[row].value;
	return NULL;
}

uint32_t tk_map_get(const struct tk_map *map, uint64_t key)
{
	struct tk_probe probe;
	const uint32_t *value = find(map, key, &probe);
	return value ? *value : UINT32_MAX;
}

uint32_t *tk_map_slot(struct tk_map *map, uint64_t key)
{
	struct tk_probe probe;
	uint32_t *value = find(map, key, &probe);
	if (value)
		return value;
	tk_index_add(&map->index, &probe, (uint32_t)map->entries.count);
	TK_PUSH(map->entries, {.key = key, .value = UINT32_MAX});
	return &map->entries.items[map->entries.count - 1].value;
}
