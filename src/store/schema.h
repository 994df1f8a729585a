// Which member of which struct each column holds, for the tables whose rows are structs.
#pragma once

#include "profile/profile.h"
#include "store/decode.h"

enum tk_member_type {
	TK_MEMBER_PLAIN,
	TK_MEMBER_OPTIONAL, // All ones, for none, is stored as 0.
	TK_MEMBER_BOOL,
};

struct tk_member {
	uint8_t column;
	uint8_t size;
	uint16_t offset;
	enum tk_member_type type;
};

struct tk_schema {
	enum tk_table table;
	bool keyed;
	size_t row_size;
	// Of the TK_ARRAY in the profile. The description's one row is the profile itself.
	size_t array_offset;
	const struct tk_member *members;
	size_t member_count;
};

enum {
	TK_PROFILE_SCHEMAS = 13
};

// The profile's own tables, each after those that it refers to.
extern const struct tk_schema tk_profile_schemas[TK_PROFILE_SCHEMAS];

// Markers, their fields and waits are stored in another shape than they have in memory.
struct tk_stored_marker {
	uint64_t thread;
	uint64_t duration_ns;
	bool instant;
	struct tk_marker marker; // But for `end_ns` and `first_field`.
};

struct tk_stored_field {
	tk_string_id key;
	tk_string_id text;
	uint64_t type;
	int64_t integer;
	double number;
};

struct tk_stored_wait {
	uint64_t thread;
	uint64_t duration_ns;
	bool endless;
	struct tk_wait wait; // But for `end_ns`.
};

struct tk_stored_stream_sample {
	uint64_t thread;
	uint64_t lifetime_ns;           // All ones if it has not been freed.
	struct tk_stream_sample sample; // But for `free_ns`.
};

extern const struct tk_schema tk_marker_schema, tk_field_schema, tk_wait_schema;
extern const struct tk_schema tk_stream_sample_schema, tk_free_schema;

// A profile's rows of one table.
const void *tk_schema_rows(const struct tk_schema *schema, const struct tk_profile *profile,
			   size_t *count);

// Appends cleared rows until the profile's table has `count`, and returns all its rows.
void *tk_schema_grow(const struct tk_schema *schema, struct tk_profile *profile, size_t count);

// A member's value as it is stored.
TK_INLINE uint64_t tk_member_get(const struct tk_member *member, const void *row)
{
	struct tk_cursor in = tk_cursor_over((const uint8_t *)row + member->offset, member->size);
	unsigned added = member->type == TK_MEMBER_OPTIONAL;
	switch (member->size) {
	case sizeof(uint8_t):
		return (uint8_t)(tk_cursor_u8(&in) + added);
	case sizeof(uint16_t):
		return (uint16_t)(tk_cursor_u16(&in) + added);
	case sizeof(uint32_t):
		return tk_cursor_u32(&in) + added;
	default:
		return tk_cursor_u64(&in) + added;
	}
}

// Decodes a block into the array `rows`. The block's row `i` is the array's `keys[i]`, or `i` if
// `keys` is NULL. Columns that are left out change nothing.
void tk_schema_decode(const struct tk_schema *schema, struct tk_block *block, void *rows,
		      const uint64_t *keys);

// Gives rows the values that are stored as 0.
void tk_schema_clear(const struct tk_schema *schema, void *rows, size_t count);
