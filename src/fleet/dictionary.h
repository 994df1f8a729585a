// The tables whose rows are stored once, under the hash of their content.
#pragma once

#include "base/map.h"
#include "fleet/client.h"

// Rows on their way to one such table. Start it with its `table`.
struct tk_dictionary {
	const char *table;
	struct tk_map rows; // For each hash, its place in `ends`.
	TK_ARRAY(size_t) ends;
	struct tk_buffer bytes;
};

// Leaves it empty, and fit for use.
void tk_dictionary_clear(struct tk_dictionary *dictionary);

TK_INLINE bool tk_dictionary_has(const struct tk_dictionary *dictionary, uint64_t hash)
{
	return tk_map_get(&dictionary->rows, hash) != UINT32_MAX;
}

// `row` has the columns that follow the hash.
void tk_dictionary_add(struct tk_dictionary *dictionary, uint64_t hash,
		       const struct tk_buffer *row);

// Sends the rows that the server lacks.
TK_MUST_USE struct tokay_error *tk_dictionary_store(struct tk_fleet *fleet,
						    const struct tk_dictionary *dictionary);

// Reads the columns after `hash`, and returns what the row came to; never UINT32_MAX.
typedef uint32_t tk_entry_reader(void *context, struct tk_cursor *row);

// Fetches the row of each hash in `wanted`, and sets its value there to what
// `read` returns. `read` may add hashes, which are fetched too. A missing row is an error.
TK_MUST_USE struct tokay_error *tk_dictionary_fetch(struct tk_fleet *fleet, const char *table,
						    struct tk_map *wanted, tk_entry_reader *read,
						    void *context);

// For data that a recording needs, and no shard has.
TK_ERROR struct tokay_error *tk_fleet_error_lost(const struct tk_fleet *fleet, const char *table,
						 uint64_t found, uint64_t wanted);
