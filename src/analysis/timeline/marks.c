// Merges the markers that start in one cell of an axis.
#include "analysis/timeline/marks.h"

struct tk_marks tk_marks_on(struct tk_axis axis)
{
	uint32_t count = (axis.width + TK_CELL_COLUMNS - 1) / TK_CELL_COLUMNS;
	return (struct tk_marks){
		.axis = axis, .cells = TK_NEW(struct tk_mark, count), .count = count};
}

void tk_marks_release(struct tk_marks *marks)
{
	free(marks->cells);
	*marks = (struct tk_marks){0};
}

void tk_marks_add(struct tk_marks *marks, const struct tk_marker *marker, struct tk_marker_ref ref)
{
	// A marker may be the last event of a profile, whose axis then ends on it.
	if (!tk_span_has_marker((struct tk_span){marks->axis.start_ns, marks->axis.end_ns + 1},
				marker))
		return;
	struct tk_span span = {marker->start_ns, tk_marker_last_ns(marker)};
	int64_t duration_ns = span.end_ns - span.start_ns;
	struct tk_mark *mark =
		&marks->cells[tk_axis_column(marks->axis, span.start_ns) / TK_CELL_COLUMNS];
	if (!mark->count++)
		mark->span = span;
	else
		mark->span = (struct tk_span){TK_MIN(mark->span.start_ns, span.start_ns),
					      TK_MAX(mark->span.end_ns, span.end_ns)};
	if (mark->count == 1 || duration_ns > mark->longest_ns) {
		mark->longest = ref;
		mark->longest_ns = duration_ns;
	}
}
