// What a Gecko or processed file holds, between reading it and building the profile.
//
// The two forms cannot be told apart, nor an index understood, until the whole file is read, since
// keys may come in any order. Only samples and stacks are large: they take their final form at
// once, with the file's own indexes, which building then replaces.
#pragma once

#include "formats/firefox/table.h"
#include "formats/json/tree.h"
#include "formats/timeline/marker_log.h"

#define TK_NS_PER_MS 1e6

enum {
	TK_FX_FRAME_LOCATION,
	TK_FX_FRAME_FOR_JS,
	TK_FX_FRAME_LINE,
	TK_FX_FRAME_CATEGORY,
	TK_FX_FRAME_FUNC,
	TK_FX_FRAME_ADDRESS,
	TK_FX_FRAME_LIB,
	TK_FX_FRAME_INLINE_DEPTH,
	TK_FX_FRAME_FLAGS,
};

enum {
	TK_FX_FUNC_NAME,
	TK_FX_FUNC_IS_JS,
	TK_FX_FUNC_FOR_JS,
	TK_FX_FUNC_RESOURCE,
	TK_FX_FUNC_FILE,
	TK_FX_FUNC_SOURCE,
	TK_FX_FUNC_LINE,
	TK_FX_FUNC_COLUMN,
	TK_FX_FUNC_FLAGS,
};

enum {
	TK_FX_RESOURCE_NAME,
	TK_FX_RESOURCE_TYPE,
	TK_FX_RESOURCE_LIB,
};

enum {
	TK_FX_MARKER_NAME,
	TK_FX_MARKER_START,
	TK_FX_MARKER_END,
	TK_FX_MARKER_PHASE,
	TK_FX_MARKER_CATEGORY,
	TK_FX_MARKER_DATA, // A row of `payloads`.
	TK_FX_MARKER_TIME, // Before there were phases.
};

enum {
	TK_FX_COUNTER_TIME,
	TK_FX_COUNTER_TIME_DELTA,
	TK_FX_COUNTER_CHANGE,
};

// The value column that holds a thread's weights, until the profile's values are known.
enum {
	TK_FX_WEIGHT,
};

// The tables that describe code: a thread's own, or the shared ones.
struct tk_fx_code {
	TK_ARRAY(tk_string_id) strings; // In the file's `strings`.
	struct tk_table frames;
	struct tk_table funcs;
	struct tk_table resources;
	struct tk_table sources; // One column, the file's name.
	// Its rows of the profile's stack table.
	uint32_t first_stack;
	uint32_t stack_count;
};

struct tk_fx_payload {
	tk_string_id type;
	uint32_t stack;
	size_t first_field; // In the file's `log`.
	size_t field_count;
};

struct tk_fx_jank {
	double end_ms;
	double delay_ms;
};

struct tk_fx_thread {
	struct tk_json_value *about; // An object of its small members.
	struct tk_fx_code code;
	struct tk_samples samples;
	const char *weight_type;
	double *cpu_deltas; // For each sample, NaN where unknown. NULL if the file has none.
	bool has_allocations;
	bool whole; // The file does not end inside it.
	struct tk_table markers;
	TK_ARRAY(struct tk_fx_jank) janks;

	// Set by building.
	uint32_t index; // In the profile.
	uint32_t weight_value;
};

struct tk_fx_counter {
	struct tk_json_value *about;
	struct tk_table samples;
};

// The file's top level, or one of a Gecko file's `processes`.
struct tk_fx_process {
	const struct tk_json_value *meta;
	const struct tk_json_value *libs;
	const struct tk_json_value *sources;
	TK_ARRAY(struct tk_fx_thread *) threads;
	TK_ARRAY(struct tk_fx_counter *) counters;
};

struct tk_fx_file {
	struct tk_profile *profile;
	struct tk_arena arena;          // Holds the JSON values, and the structures above.
	struct tk_string_table strings; // Most are taken apart, so the profile need not have them.
	TK_ARRAY(struct tk_fx_process *) processes; // The top level first.
	struct tk_fx_code shared;
	TK_ARRAY(struct tk_fx_payload) payloads;
	struct tk_marker_log log;
	bool shared_is_cut;
	bool from_devtools; // The profile was under the key "profile".

	// Set by building.
	bool processed;
	int version;
	TK_ARRAY(uint8_t) categories; // The profile's, for each of the file's.
};

// Failures are left in `json`.
void tk_fx_read(struct tk_fx_file *file, struct tk_json_reader *json);
void tk_fx_file_release(struct tk_fx_file *file);
#define tk_auto_fx_file tk_fx_file_release

// A processed thread uses the shared strings from version 56, and the shared tables from 60.
TK_INLINE const struct tk_fx_code *tk_fx_strings_of(const struct tk_fx_file *file,
						    const struct tk_fx_code *code)
{
	return code->strings.count ? code : &file->shared;
}

// NULL if there is no such string.
TK_INLINE const char *tk_fx_string(const struct tk_fx_file *file, const struct tk_fx_code *code,
				   double number)
{
	code = tk_fx_strings_of(file, code);
	uint32_t index = tk_import_index(number, code->strings.count);
	return index == TK_NONE ? NULL : file->strings.texts.items[code->strings.items[index].i];
}

TK_INLINE uint8_t tk_fx_category(const struct tk_fx_file *file, double number)
{
	uint32_t index = tk_import_index(number, file->categories.count);
	return index == TK_NONE ? TK_NO_CATEGORY : file->categories.items[index];
}

// A line or a column; 0 if unknown.
TK_INLINE uint32_t tk_fx_position(double number)
{
	return number > 0 && number < TK_NONE ? (uint32_t)number : 0;
}
