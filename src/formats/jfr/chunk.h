// One chunk of a Java Flight Recorder file. A chunk stands alone: it describes its own types, and
// has its own pools of the threads, stacks and names that its events refer to.
#pragma once

#include "base/map.h"
#include "formats/importer.h"

#define TK_JFR_MAGIC "FLR"

enum {
	TK_JFR_HEADER_BYTES = 68,
	TK_JFR_METADATA_EVENT = 0,
	TK_JFR_POOL_EVENT = 1,
};

enum tk_jfr_kind {
	TK_JFR_STRUCT,
	TK_JFR_BOOLEAN,
	TK_JFR_BYTE,
	TK_JFR_SHORT,
	TK_JFR_INT,
	TK_JFR_LONG,
	TK_JFR_FLOAT,
	TK_JFR_DOUBLE,
	TK_JFR_STRING,
};

struct tk_jfr_field {
	const char *name;
	uint32_t type; // A row of `types`, or TK_NONE.
	bool pooled;   // It holds a key in its type's pool.
	bool is_array;
	bool is_bytes;
	double ns_per_unit; // If it is a length of time.
};

struct tk_jfr_type {
	const char *name;
	enum tk_jfr_kind kind;
	TK_ARRAY(struct tk_jfr_field) fields;
	struct tk_map pool; // Where in the chunk each key's value is.
};

struct tk_jfr_chunk {
	struct tk_cursor bytes; // From its header on.
	int64_t start_unix_ns;
	int64_t start_ticks;
	double ns_per_tick;
	struct tk_arena names;
	TK_ARRAY(struct tk_jfr_type) types;
	struct tk_map type_by_id;
	uint32_t string_type;
};

// Something in a chunk, not yet decoded. Zeroed, it is nothing, which every function accepts.
struct tk_jfr_value {
	const struct tk_jfr_chunk *chunk;
	const struct tk_jfr_type *type;
	struct tk_cursor at;
};

uint64_t tk_jfr_big_endian(struct tk_cursor *in, int bytes);
uint64_t tk_jfr_varint(struct tk_cursor *in);

// Steps over the next event, and gives its type's id and its fields. False if it is not whole.
bool tk_jfr_next_event(struct tk_cursor *events, uint64_t *id, struct tk_cursor *body);

// Reads the types from the body of a metadata event.
TK_MUST_USE struct tokay_error *tk_jfr_read_types(struct tk_jfr_chunk *chunk, struct tk_cursor in);
// Notes where the values in the body of a pool event are.
TK_MUST_USE struct tokay_error *tk_jfr_read_pools(struct tk_jfr_chunk *chunk, struct tk_cursor in);
void tk_jfr_chunk_release(struct tk_jfr_chunk *chunk);
#define tk_auto_jfr_chunk tk_jfr_chunk_release

// The value of the field at `in`, looked up if it is pooled, and steps over it. Nothing for an
// array.
struct tk_jfr_value tk_jfr_take(const struct tk_jfr_chunk *chunk, const struct tk_jfr_field *field,
				struct tk_cursor *in);
// Finds a struct's field, and leaves `in` at its start. NULL if there is none.
const struct tk_jfr_field *tk_jfr_find(struct tk_jfr_value value, const char *name,
				       struct tk_cursor *in);
struct tk_jfr_value tk_jfr_get(struct tk_jfr_value value, const char *name);

// 0 unless it is a whole number or a boolean.
int64_t tk_jfr_integer(struct tk_jfr_value value);
// A field that is a length of time, in whichever unit it has. 0 if it is missing or negative.
int64_t tk_jfr_duration_ns(struct tk_jfr_value event, const char *name);
// NaN unless it is a float or a double.
double tk_jfr_real(struct tk_jfr_value value);
// Appends a string, or the name of a class, a thread or the like, if it has one.
void tk_jfr_put_text(struct tk_buffer *out, struct tk_jfr_value value);

// Appends the string at `in`, if `out` is not NULL, and steps over it. `chunk` may be NULL.
void tk_jfr_read_string(const struct tk_jfr_chunk *chunk, struct tk_cursor *in,
			struct tk_buffer *out);
