// Merges the markers that start in one cell of an axis, so that millions fit a screen.
#pragma once

#include "analysis/timeline/axis.h"
#include "analysis/timeline/markers.h"

struct tk_mark {
	struct tk_span span; // From the first start to the last end.
	struct tk_marker_ref longest;
	int64_t longest_ns;
	uint32_t count; // 0 for an empty cell.
};

struct tk_marks {
	struct tk_axis axis;
	struct tk_mark *cells; // In order of time.
	uint32_t count;
};

struct tk_marks tk_marks_on(struct tk_axis axis);
void tk_marks_release(struct tk_marks *marks);
#define tk_auto_marks tk_marks_release

// Ignores a marker that does not touch the axis.
void tk_marks_add(struct tk_marks *marks, const struct tk_marker *marker, struct tk_marker_ref ref);
