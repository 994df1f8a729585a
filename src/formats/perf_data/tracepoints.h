// The formats of the kernel's tracepoints, which tell what is in a sample's raw data.
#pragma once

#include <linux/perf_event.h>

#include "base/map.h"
#include "profile/profile.h"

enum tk_tracepoint_field_kind {
	TK_TRACEPOINT_UNSIGNED,
	TK_TRACEPOINT_SIGNED,
	TK_TRACEPOINT_TEXT,          // An array of char.
	TK_TRACEPOINT_DATA_LOCATION, // The offset and size of a text.
	TK_TRACEPOINT_REL_LOCATION,  // The same, with an offset from the end of the field.
};

struct tk_tracepoint_field {
	tk_string_id name;
	enum tk_tracepoint_field_kind kind;
	uint32_t offset;
	uint32_t size;
};

struct tk_tracepoint {
	tk_string_id name; // "sched:sched_switch"
	TK_ARRAY(struct tk_tracepoint_field) fields;
};

// Zeroed, it is empty.
struct tk_tracepoints {
	TK_ARRAY(struct tk_tracepoint) rows;
	struct tk_map by_id;
};

void tk_tracepoints_release(struct tk_tracepoints *tracepoints);

// Reads perf's "tracing data". It fails `in` if that is malformed.
void tk_tracepoints_read(struct tk_tracepoints *tracepoints, struct tk_profile *profile,
			 struct tk_cursor *in);

// NULL if the event is no tracepoint, or its format is not known.
const struct tk_tracepoint *tk_tracepoint_of(const struct tk_tracepoints *tracepoints,
					     const struct perf_event_attr *attr);

// Appends a sample's fields to the thread's, for a marker. Returns how many there are.
uint16_t tk_tracepoint_add_fields(const struct tk_tracepoint *tracepoint, struct tk_cursor raw,
				  struct tk_profile *profile, struct tk_thread *thread);

// The value of the numeric field of that name, or -1.
int64_t tk_tracepoint_number(const struct tk_tracepoint *tracepoint, struct tk_cursor raw,
			     const struct tk_profile *profile, const char *name);
