// Shows one value of a profile's streams as ordinary samples, so that every report can use it.
//
// A selection with such a value makes a view, and has that as its `profile`. The view shares all
// tables with its source, and has the same threads, but other samples and just the one value.
#pragma once

#include "analysis/memory/meter.h"

// Columns of a view's samples that are not among its values.
enum {
	TK_VIEW_VARIANCE = 1,
	TK_VIEW_BLOCKS = 2, // How many blocks the sample stands for.
};

struct tk_stream_view {
	struct tk_profile profile;
	struct tk_meter meter;
	struct tk_value value;
	char *name;
};

// Only the chosen `threads` get samples. The source must outlive it.
const struct tk_profile *tk_stream_view_create(const struct tk_profile *source,
					       struct tk_stream_value value, int64_t start_ns,
					       int64_t end_ns, const bool *threads);
// It leaves a profile that is no view alone.
void tk_stream_view_destroy(const struct tk_profile *profile);

// NULL if the profile is no view.
TK_INLINE const struct tk_stream_view *tk_stream_view_of(const struct tk_profile *profile)
{
	return profile->source ? (const struct tk_stream_view *)profile : NULL;
}

TK_INLINE const struct tk_profile *tk_source_profile(const struct tk_profile *profile)
{
	return profile->source ? profile->source : profile;
}
