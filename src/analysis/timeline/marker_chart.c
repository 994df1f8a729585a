// Lays markers out in rows.
#include "analysis/timeline/marker_chart.h"

#include "base/search.h"

enum {
	// Past this, markers overlap in a name's last row.
	MOST_LANES = 32,
};

// The rows of the name being laid out.
struct lanes {
	size_t first_row;
	uint32_t count;
	int64_t end_ns[MOST_LANES];
	bool instants[MOST_LANES]; // They keep to a row of their own, where no interval hides them.
};

static uint32_t free_lane(const struct lanes *lanes, const struct tk_marker *marker)
{
	bool instant = marker->end_ns == TK_NO_TIME;
	uint32_t lane = 0;
	while (lane < lanes->count &&
	       (lanes->instants[lane] != instant || lanes->end_ns[lane] > marker->start_ns))
		lane++;
	return TK_MIN(lane, (uint32_t)MOST_LANES - 1);
}

// Returns the marker's row.
static size_t place(struct tk_marker_chart *chart, const struct tk_profile *profile,
		    struct lanes *lanes, const struct tk_marker *marker)
{
	struct tk_marker_row last = chart->rows.count ? chart->rows.items[chart->rows.count - 1]
						      : (struct tk_marker_row){0};
	bool new_category = !chart->rows.count || last.category != marker->category;
	if (new_category)
		TK_PUSH(chart->rows, {TK_MARKER_ROW_CATEGORY, marker->category,
				      profile->categories.items[marker->category].name});
	if (new_category || last.name.i != marker->name.i) {
		lanes->first_row = chart->rows.count;
		lanes->count = 0;
	}

	uint32_t lane = free_lane(lanes, marker);
	if (lane == lanes->count) {
		lanes->instants[lanes->count++] = marker->end_ns == TK_NO_TIME;
		TK_PUSH(chart->rows, {lane ? TK_MARKER_ROW_MORE : TK_MARKER_ROW_NAME,
				      marker->category, marker->name});
	}
	lanes->end_ns[lane] = tk_marker_last_ns(marker);
	chart->rows.items[lanes->first_row + lane].count++;
	return lanes->first_row + lane;
}

// Jank comes first, and with it the rest of its category.
static void sort_by_category(const struct tk_profile *profile, tk_marker_list *markers)
{
	uint64_t *keys = TK_NEW(uint64_t, markers->count);
	uint64_t of_jank = 0;
	for (size_t i = 0; i < markers->count; i++) {
		const struct tk_marker *marker = tk_marker_at(profile, markers->items[i]);
		bool jank = marker->kind == TK_MARKER_JANK;
		keys[i] = jank ? 0 : 2U + marker->category;
		of_jank = jank ? 2U + marker->category : of_jank;
	}
	for (size_t i = 0; of_jank && i < markers->count; i++)
		keys[i] = keys[i] == of_jank ? 1 : keys[i];
	tk_markers_sort(markers, keys);
}

struct tk_marker_chart *tk_marker_chart_create(const struct tk_profile *profile,
					       tk_marker_list markers)
{
	sort_by_category(profile, &markers);

	struct tk_marker_chart *chart = TK_NEW(struct tk_marker_chart, 1);
	struct lanes lanes = {0};
	uint64_t *rows = TK_NEW(uint64_t, markers.count);
	for (size_t i = 0; i < markers.count; i++)
		rows[i] = place(chart, profile, &lanes, tk_marker_at(profile, markers.items[i]));
	tk_markers_sort(&markers, rows);

	for (size_t i = 1; i < chart->rows.count; i++)
		chart->rows.items[i].first =
			chart->rows.items[i - 1].first + chart->rows.items[i - 1].count;
	chart->markers = markers;
	return chart;
}

void tk_marker_chart_destroy(struct tk_marker_chart *chart)
{
	if (!chart)
		return;
	free(chart->markers.items);
	free(chart->rows.items);
	free(chart);
}

static bool row_holds(const struct tk_marker_chart *chart, const struct tk_profile *profile,
		      const struct tk_marker_row *row, const struct tk_marker *marker)
{
	const struct tk_marker_ref *refs = chart->markers.items + row->first;
	size_t low = TK_LOWER_BOUND(i, row->count,
				    tk_marker_at(profile, refs[i])->start_ns < marker->start_ns);
	for (; low < row->count; low++) {
		const struct tk_marker *other = tk_marker_at(profile, refs[low]);
		if (other == marker || other->start_ns != marker->start_ns)
			return other == marker;
	}
	return false;
}

uint32_t tk_marker_chart_row(const struct tk_marker_chart *chart, const struct tk_profile *profile,
			     struct tk_marker_ref ref)
{
	const struct tk_marker *marker = tk_marker_at(profile, ref);
	for (uint32_t i = 0; i < chart->rows.count; i++)
		if (chart->rows.items[i].name.i == marker->name.i &&
		    row_holds(chart, profile, &chart->rows.items[i], marker))
			return i;
	return TK_NONE;
}
