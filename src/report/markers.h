// What the report of markers shares with the viewer's API.
#pragma once

#include "analysis/marker_stats.h"
#include "report/json.h"

// Adds all but the category to an open object. Each bucket comes with the arguments for --during
// that take it alone, it and the slower ones, and the faster ones.
void tk_json_marker_stats(struct tk_json *json, const struct tk_profile *profile,
			  const struct tk_marker_stats *stats, bool with_buckets);
