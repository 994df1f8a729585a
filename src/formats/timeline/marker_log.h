// Collects markers in the order and in the halves that a file has them, then gives each thread its
// whole ones.
#pragma once

#include "formats/importer.h"

// The numbers are Gecko's.
enum tk_marker_phase {
	TK_PHASE_INSTANT,
	TK_PHASE_INTERVAL,
	TK_PHASE_START,
	TK_PHASE_END, // Its start is TK_NO_TIME, unless it knows one.
};

struct tk_logged_marker {
	struct tk_marker marker; // Its fields are in the log's.
	uint32_t thread;
	enum tk_marker_phase phase;
	// An end closes the latest open start with the same key. An end with the key 0 closes its
	// thread's latest open start that nests.
	uint64_t key;
	bool nests;
};

typedef TK_ARRAY(struct tk_field) tk_field_array;

// Zeroed, it is empty.
struct tk_marker_log {
	TK_ARRAY(struct tk_logged_marker) markers;
	tk_field_array fields;
};

void tk_marker_log_release(struct tk_marker_log *log);

// Gives a marker `count` of the log's fields, or as many as a marker may have.
void tk_marker_log_set_fields(struct tk_marker *marker, size_t first, size_t count);

// Pushes the next JSON value as a field, or an object's members as "key.member". Nulls, arrays and
// deeper objects are left out.
void tk_marker_log_read_field(struct tk_marker_log *log, struct tk_json_reader *json,
			      struct tk_profile *profile, tk_string_id key);

// The field with that key, or NULL.
const struct tk_field *tk_marker_log_field(const struct tk_marker_log *log,
					   const struct tk_marker *marker, tk_string_id key);

// Moves the markers to their threads, whose samples must be there already. A half without its
// other runs to the edge of its thread; returns how many there were.
size_t tk_marker_log_settle(struct tk_marker_log *log, struct tk_profile *profile);

// NaN for a text.
double tk_field_number(const struct tk_field *field);
// A flow's id from its text, which is usually hexadecimal.
int64_t tk_flow_id(const char *text);
