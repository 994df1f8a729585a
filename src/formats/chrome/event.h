// Reads one event of a Chrome trace, whatever the order of its keys.
#pragma once

#include "formats/chrome/v8.h"
#include "formats/timeline/marker_log.h"

// A pid, a tid or an event's id: a number, or any text.
struct tk_trace_id {
	uint64_t key; // Equal for equal ids; 0 if there is none.
	int64_t number;
	tk_string_id text; // If it is no number.
};

struct tk_trace_event {
	char phase; // 0 if it has none.
	tk_string_id name;
	tk_string_id category;
	struct tk_trace_id pid;
	struct tk_trace_id tid;
	struct tk_trace_id id;
	tk_string_id scope; // Of its id.
	bool id_is_global;  // Not just its process's.
	double time_us;     // NaN if it has none.
	double duration_us;
	size_t first_field;    // Its arguments are the log's fields from here on.
	struct tk_v8_part cpu; // What it added to the V8 data.
};

// Failures are left in `json`.
struct tk_trace_event tk_trace_event_read(struct tk_json_reader *json, struct tk_profile *profile,
					  struct tk_marker_log *log, struct tk_v8_data *v8);

// Some programs put their numbers in quotes. NaN if it is no number.
double tk_trace_read_number(struct tk_json_reader *json);
struct tk_trace_id tk_trace_read_id(struct tk_json_reader *json, struct tk_profile *profile);
