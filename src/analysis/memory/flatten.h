// Turns a profile's streams into ordinary values, for the formats and stores that know only those.
#pragma once

#include "analysis/memory/values.h"

struct tk_flattening {
	tk_stream_values values;
	int64_t start_ns;
	int64_t end_ns;
	const bool *threads; // Those whose processes make the peak; NULL for all.
	bool drops_time;     // The profile keeps none of its other values and samples.
	// The profile is a part of a recording, and the parts will be summed. A block of an earlier
	// part is then not counted as live again, and is subtracted when it is freed.
	bool is_summed_with_earlier_parts;
};

// Adds the values, with a row for each sample that has any of them, and drops the streams. The
// profile must be finished, and stays so.
TK_MUST_USE struct tokay_error *tk_flatten_streams(struct tk_profile *profile,
						   const struct tk_flattening *how);
