// Sums markers by name.
#include "analysis/marker_stats.h"

static uint64_t length_of(const struct tk_marker *marker)
{
	return (uint64_t)(tk_marker_last_ns(marker) - marker->start_ns);
}

// By name; in each, the instants and then the intervals from the shortest.
static tk_marker_list sort_for_stats(const struct tk_profile *profile,
				     const tk_marker_list *markers)
{
	tk_marker_list list = {0};
	uint64_t *keys = TK_NEW(uint64_t, markers->count);
	for (size_t i = 0; i < markers->count; i++) {
		const struct tk_marker *marker = tk_marker_at(profile, markers->items[i]);
		TK_PUSH(list, markers->items[i]);
		keys[i] = length_of(marker) + (marker->end_ns != TK_NO_TIME);
	}
	tk_markers_sort(&list, keys);
	keys = TK_NEW(uint64_t, list.count);
	for (size_t i = 0; i < list.count; i++)
		keys[i] = tk_marker_at(profile, list.items[i])->name.i;
	tk_markers_sort(&list, keys);
	return list;
}

static struct tk_marker_stats stats_of(const struct tk_profile *profile,
				       const struct tk_marker_ref *refs, size_t count)
{
	const struct tk_marker *longest = tk_marker_at(profile, refs[count - 1]);
	struct tk_marker_stats stats = {longest->name, longest->category, count};
	for (size_t i = 0; i < count; i++) {
		const struct tk_marker *marker = tk_marker_at(profile, refs[i]);
		stats.intervals += marker->end_ns != TK_NO_TIME;
		stats.total_ns += (double)length_of(marker);
	}
	size_t n = stats.intervals;
	if (!n)
		return stats;
	refs += count - n;
	stats.median_ns = ((double)length_of(tk_marker_at(profile, refs[(n - 1) / 2])) +
			   (double)length_of(tk_marker_at(profile, refs[n / 2]))) /
			  2;
	stats.p99_ns = (double)length_of(tk_marker_at(profile, refs[n - 1 - n / 100]));
	stats.max_ns = (double)length_of(longest);
	return stats;
}

static int compare_stats(const void *a, const void *b)
{
	const struct tk_marker_stats *x = a, *y = b;
	if (x->total_ns != y->total_ns)
		return x->total_ns > y->total_ns ? -1 : 1;
	if (x->count != y->count)
		return x->count > y->count ? -1 : 1;
	return x->name.i < y->name.i ? -1 : 1;
}

tk_marker_stats_list tk_marker_stats(const struct tk_profile *profile,
				     const tk_marker_list *markers)
{
	tk_marker_list sorted = sort_for_stats(profile, markers);
	tk_marker_stats_list list = {0};
	for (size_t first = 0, end = 0; first < sorted.count; first = end) {
		tk_string_id name = tk_marker_at(profile, sorted.items[first])->name;
		while (end < sorted.count &&
		       tk_marker_at(profile, sorted.items[end])->name.i == name.i)
			end++;
		TK_PUSH(list, stats_of(profile, sorted.items + first, end - first));
	}
	free(sorted.items);
	if (list.count)
		qsort(list.items, list.count, sizeof *list.items, compare_stats);
	return list;
}

static bool touches_any(const struct tk_marker *marker, const tk_spans *spans)
{
	size_t low = 0, high = spans->count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (spans->items[middle].end_ns <= marker->start_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low < spans->count && tk_span_has_marker(spans->items[low], marker);
}

void tk_markers_narrow(tk_marker_list *markers, const struct tk_selection *selection)
{
	size_t kept = 0;
	for (size_t i = 0; i < markers->count; i++) {
		struct tk_marker_ref ref = markers->items[i];
		if (touches_any(tk_marker_at(selection->profile, ref),
				&selection->spans[ref.thread]))
			markers->items[kept++] = ref;
	}
	markers->count = kept;
}
