// Lays markers out in rows: by category, then by name, then apart where they overlap.
#pragma once

#include "analysis/timeline/markers.h"

enum tk_marker_row_kind {
	TK_MARKER_ROW_CATEGORY, // A title, with no markers.
	TK_MARKER_ROW_NAME,
	TK_MARKER_ROW_MORE,
};

struct tk_marker_row {
	enum tk_marker_row_kind kind;
	uint8_t category;
	tk_string_id name;
	size_t first; // In `markers`.
	size_t count;
};

struct tk_marker_chart {
	tk_marker_list markers; // By row, then by start.
	TK_ARRAY(struct tk_marker_row) rows;
};

// Takes over `markers`, which are in TK_MARKERS_BY_NAME order.
struct tk_marker_chart *tk_marker_chart_create(const struct tk_profile *profile,
					       tk_marker_list markers);
void tk_marker_chart_destroy(struct tk_marker_chart *chart);
TK_DEFINE_AUTO(marker_chart, struct tk_marker_chart)

// TK_NONE if the chart does not hold the marker.
uint32_t tk_marker_chart_row(const struct tk_marker_chart *chart, const struct tk_profile *profile,
			     struct tk_marker_ref ref);
