// The values that a profile's streams give: the names that --value takes, and what they mean.
#pragma once

#include "profile/profile.h"

// A block that is freed sooner than this counts as churn.
#define TK_SHORT_LIVED_NS INT64_C(10000000)

enum tk_stream_measure {
	TK_ALLOCATIONS, // Calls.
	TK_ALLOCATED,   // Bytes.
	TK_LIVE_BLOCKS, // Blocks that were allocated in the range, and not freed by its end.
	TK_LIVE,        // Their bytes.
	TK_PEAK,        // The bytes in use when the heap was at its largest in the range.
	TK_CHURN,       // The bytes of short-lived blocks.
	TK_EVENTS,      // Of a perf event.
};

struct tk_stream_value {
	enum tk_stream_measure measure;
	uint32_t stream; // TK_NONE for the heaps that tk_counted_heaps() gives.
};

typedef TK_ARRAY(struct tk_stream_value) tk_stream_values;

// "allocations" and so on. Not for TK_EVENTS.
const char *tk_measure_name(enum tk_stream_measure measure);
// What Go's heap profiles call it, or NULL. The four that have such a name are in Go's order.
const char *tk_measure_go_name(enum tk_stream_measure measure);
// Go's name for one of ours and ours for one of Go's, or NULL.
const char *tk_value_synonym(const char *name);

// Whether it is one of the names above.
bool tk_is_memory_value_name(const char *name);

// The row of the profile's ordinary values that has that name, or else its synonym; or TK_NONE.
uint32_t tk_find_column(const struct tk_profile *profile, const char *name);

// "live", "live:Java" or "page-faults". Free it.
char *tk_stream_value_name(const struct tk_profile *profile, struct tk_stream_value value);
const char *tk_stream_value_unit(struct tk_stream_value value);

// With `each_heap`, they include the values of each heap alone.
tk_stream_values tk_list_stream_values(const struct tk_profile *profile, bool each_heap);

// `name` may be NULL.
bool tk_find_stream_value(const struct tk_profile *profile, const char *name,
			  struct tk_stream_value *out);

// For each process, a bit for each stream that has a sample in it. Free it.
uint64_t *tk_sampled_streams(const struct tk_profile *profile);

// For each process, a bit for each heap that a value counts. Unless `stream` names one, that is all
// that it has. But a nested heap, such as Java's, lies in the memory of the others, so a process
// that has one counts only its nested heaps. Free it.
uint64_t *tk_counted_heaps(const struct tk_profile *profile, uint32_t stream);

// The name of the value for a report that only time makes sense in: `name`, unless that is one of a
// stream, and then NULL.
TK_INLINE char *tk_unless_stream_value(const struct tk_profile *profile, char *name)
{
	struct tk_stream_value value;
	return tk_find_stream_value(profile, name, &value) ? NULL : name;
}
