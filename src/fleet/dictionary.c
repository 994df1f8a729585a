// Stores and fetches rows by the hash of their content.
#include "fleet/dictionary.h"

#include <inttypes.h>

#include "fleet/rows.h"
#include "fleet/schema.h"

void tk_dictionary_clear(struct tk_dictionary *dictionary)
{
	tk_map_release(&dictionary->rows);
	TK_CLEAR(dictionary->ends);
	tk_buffer_release(&dictionary->bytes);
}

void tk_dictionary_add(struct tk_dictionary *dictionary, uint64_t hash, const struct tk_buffer *row)
{
	uint32_t *place = tk_map_slot(&dictionary->rows, hash);
	if (*place != UINT32_MAX)
		return;
	*place = (uint32_t)dictionary->ends.count;
	tk_buffer_put(&dictionary->bytes, row->data, row->size);
	TK_PUSH(dictionary->ends, dictionary->bytes.size);
}

static tk_keys keys_from(const struct tk_map *map, size_t first)
{
	tk_keys keys = {0};
	for (size_t i = first; i < map->entries.count; i++)
		TK_PUSH(keys, map->entries.items[i].key);
	return keys;
}

static void note_key(void *found, struct tk_cursor *row)
{
	*tk_map_slot(found, tk_cursor_u64(row)) = 0;
}

// Finds the dictionary's hashes that were pushed recently enough not to need writing again.
static struct tokay_error *find_stored(struct tk_fleet *fleet,
				       const struct tk_dictionary *dictionary, struct tk_map *out)
{
	tk_keys list = keys_from(&dictionary->rows, 0);
	struct tokay_error *error = tk_fleet_select(
		fleet, (struct tk_select){"hash", &list, note_key, out},
		"FROM `%s`.%s WHERE hash GLOBAL IN keys AND toUInt32(pushed) >= %u",
		fleet->database, dictionary->table, fleet->now_s - TK_FLEET_REFRESH_S);
	free(list.items);
	return error;
}

struct tokay_error *tk_dictionary_store(struct tk_fleet *fleet,
					const struct tk_dictionary *dictionary)
{
	TK_AUTO(map) struct tk_map stored = {0};
	TK_TRY(find_stored(fleet, dictionary, &stored));
	TK_AUTO(buffer) struct tk_buffer rows = {0};
	for (size_t i = 0; i < dictionary->ends.count; i++) {
		uint64_t hash = dictionary->rows.entries.items[i].key;
		if (tk_map_get(&stored, hash) != UINT32_MAX)
			continue;
		size_t start = i ? dictionary->ends.items[i - 1] : 0;
		tk_row_u32(&rows, fleet->now_s);
		tk_row_u64(&rows, hash);
		tk_buffer_put(&rows, dictionary->bytes.data + start,
			      dictionary->ends.items[i] - start);
	}
	return tk_fleet_insert(fleet, dictionary->table, &rows);
}

struct fetch {
	struct tk_map *wanted;
	tk_entry_reader *read;
	void *context;
};

// A hash may have several rows, from pushes that raced; any of them will do.
static void take_entry(void *context, struct tk_cursor *row)
{
	struct fetch *fetch = context;
	tk_cursor_u32(row);
	uint64_t hash = tk_cursor_u64(row);
	uint32_t value = fetch->read(fetch->context, row);
	*tk_map_slot(fetch->wanted, hash) = value;
}

struct tokay_error *tk_dictionary_fetch(struct tk_fleet *fleet, const char *table,
					struct tk_map *wanted, tk_entry_reader *read, void *context)
{
	struct fetch fetch = {wanted, read, context};
	for (size_t asked = 0; asked < wanted->entries.count;) {
		tk_keys keys = keys_from(wanted, asked);
		asked = wanted->entries.count;
		struct tokay_error *error = tk_fleet_select(
			fleet, (struct tk_select){"*", &keys, take_entry, &fetch},
			"FROM `%s`.%s WHERE hash GLOBAL IN keys", fleet->database, table);
		free(keys.items);
		TK_TRY(error);
	}
	size_t found = 0;
	for (size_t i = 0; i < wanted->entries.count; i++)
		found += wanted->entries.items[i].value != UINT32_MAX;
	return found < wanted->entries.count
		       ? tk_fleet_error_lost(fleet, table, found, wanted->entries.count)
		       : NULL;
}

struct tokay_error *tk_fleet_error_lost(const struct tk_fleet *fleet, const char *table,
					uint64_t found, uint64_t wanted)
{
	return tk_fleet_error(fleet,
			      "these recordings were pushed with %" PRIu64
			      " rows of %s, and %" PRIu64
			      " are there; a shard has lost data, or a replica is behind",
			      wanted, table, found);
}
