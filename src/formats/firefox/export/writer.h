// What the parts of the processed-profile writer share.
#pragma once

#include "base/map.h"
#include "base/text.h"
#include "profile/profile.h"
#include "report/json.h"

struct tk_fx_out_frame {
	tk_frame_id frame;
	uint32_t category;
};

struct tk_fx_out_stack {
	tk_stack_id parent;
	uint32_t frame; // A row of `frames`.
};

// The first marker that had some list of fields.
struct tk_fx_out_schema {
	const struct tk_thread *thread;
	const struct tk_marker *marker;
};

// Set `profile` and `json`, and zero the rest. The threads are written first, and fill the tables.
struct tk_fx_writer {
	const struct tk_profile *profile;
	struct tk_json *json;
	struct tk_string_table strings; // Only those that are used.
	uint32_t state_categories[TK_STATE_COUNT];
	uint64_t *heaps; // From tk_counted_heaps().

	// A frame of the file has a category, which in the profile belongs to the stack.
	TK_ARRAY(struct tk_fx_out_frame) frames;
	struct tk_map frame_rows;
	// Rows after the profile's own stacks, for waits.
	TK_ARRAY(struct tk_fx_out_stack) wait_stacks;
	struct tk_map wait_stack_rows;
	TK_ARRAY(struct tk_fx_out_schema) schemas;
	struct tk_map schema_rows;
};

// Writes an array, with `put` run for each `row` below `count`.
#define TK_FX_COLUMN(json, key, row, count, put)           \
	do {                                               \
		tk_json_array(json, key);                  \
		for (size_t row = 0; row < (count); row++) \
			put;                               \
		tk_json_end_array(json);                   \
	} while (0)

// Ends the object of a table of columns.
void tk_fx_end_table(struct tk_json *json, size_t length);
void tk_fx_put_ms(struct tk_json *json, const char *key, int64_t ns);
void tk_fx_put_null(struct tk_json *json, const char *key);
// An item of an array, which is null if `number` is `none`.
void tk_fx_put_optional(struct tk_json *json, uint32_t number, uint32_t none);
void tk_fx_put_empty_array(struct tk_json *json, const char *key);
// Writes the index that `text` will have in the file's strings.
void tk_fx_put_string_index(struct tk_fx_writer *writer, const char *key, const char *text);

// The file's row for a stack that is in `state`.
uint32_t tk_fx_stack_row(struct tk_fx_writer *writer, tk_stack_id stack, enum tk_state state);
// Writes the members "libs" and "shared". It comes last, with the strings.
void tk_fx_put_tables(struct tk_fx_writer *writer);

// The longest that one written sample of a wait stands for.
int64_t tk_fx_wait_step_ns(const struct tk_profile *profile);
int64_t tk_fx_interval_ns(const struct tk_profile *profile);
// Writes a thread's member "samples".
void tk_fx_put_samples(struct tk_fx_writer *writer, const struct tk_thread *thread,
		       int64_t step_ns);

// Writes a thread's member "nativeAllocations", if it has samples of the streams in `heaps`.
void tk_fx_put_allocations(struct tk_fx_writer *writer, const struct tk_thread *thread,
			   uint64_t heaps);

// Whether the Firefox Profiler will make this marker itself, from the samples' event delays.
bool tk_fx_is_derived_jank(const struct tk_marker *marker);
// Writes a thread's member "markers", and the member "markerSchema" for all those written.
void tk_fx_put_markers(struct tk_fx_writer *writer, const struct tk_thread *thread);
void tk_fx_put_schemas(struct tk_fx_writer *writer);
