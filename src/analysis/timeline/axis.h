// A stretch of time, cut into the columns of a screen.
#pragma once

#include <math.h>
#include <stdint.h>

#include "base/macros.h"

// The end is past the start, and there is at least one column.
struct tk_axis {
	int64_t start_ns;
	int64_t end_ns;
	uint32_t width;
};

enum {
	// Things narrower than this many columns can be neither told apart nor pointed at.
	TK_CELL_COLUMNS = 3,
};

TK_INLINE double tk_axis_column_ns(struct tk_axis axis)
{
	return (double)(axis.end_ns - axis.start_ns) / axis.width;
}

// In columns, from 0 to the width; a time outside the axis is at its edge.
TK_INLINE double tk_axis_position(struct tk_axis axis, int64_t time_ns)
{
	double position = (double)(time_ns - axis.start_ns) / tk_axis_column_ns(axis);
	return position < 0 ? 0 : position > axis.width ? axis.width : position;
}

TK_INLINE uint32_t tk_axis_column(struct tk_axis axis, int64_t time_ns)
{
	return TK_MIN((uint32_t)tk_axis_position(axis, time_ns), axis.width - 1);
}

// Where a column starts.
TK_INLINE int64_t tk_axis_time_ns(struct tk_axis axis, uint32_t column)
{
	if (column >= axis.width)
		return axis.end_ns;
	return axis.start_ns + (int64_t)ceil(column * tk_axis_column_ns(axis));
}
