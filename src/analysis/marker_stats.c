// Sums markers by name.
#include "analysis/marker_stats.h"

#include "base/hash.h"
#include "base/search.h"

// The leading two digits of the edges in each power of ten, from the finest scale to the coarsest.
static const struct {
	uint8_t count;
	uint8_t digits[21];
} scales[] = {
	{21, {10, 11, 12, 13, 14, 16, 18, 20, 22, 25, 28, 32, 36, 40, 45, 50, 55, 60, 70, 80, 90}},
	{10, {10, 12, 15, 20, 25, 30, 40, 50, 60, 80}},
	{6, {10, 15, 20, 30, 50, 70}},
	{3, {10, 20, 50}},
	{1, {10}},
};

enum {
	POWERS_OF_TEN = 17, // From 10 ns. The edge after them is past every duration.
};

// Edge 0 is 0, and edge 1 is 10 ns.
static int64_t edge_ns(uint32_t scale, size_t edge)
{
	if (!edge--)
		return 0;
	size_t power = edge / scales[scale].count;
	if (power == POWERS_OF_TEN)
		return 2 * TK_MAX_TIME_NS;
	int64_t ns = scales[scale].digits[edge % scales[scale].count];
	while (power--)
		ns *= 10;
	return ns;
}

int64_t tk_histogram_edge_ns(const struct tk_histogram *histogram, uint32_t edge)
{
	return edge_ns(histogram->scale, histogram->first_edge + edge);
}

static size_t edge_below(uint32_t scale, int64_t duration_ns)
{
	return TK_LOWER_BOUND(edge, (size_t)POWERS_OF_TEN * scales[scale].count,
			      edge_ns(scale, edge + 1) < duration_ns);
}

// Moves the `rank`th shortest to its place, with none longer before it and none shorter after it.
static void select_rank(int64_t *ns, size_t count, size_t rank)
{
	uint64_t seed = count;
	for (size_t low = 0, high = count; high - low > 1;) {
		seed = tk_hash_u64(seed + 1);
		int64_t pivot = ns[low + seed % (high - low)];
		// These two passes have no branch that depends on the data.
		size_t shorter = low;
		for (size_t i = low; i < high; i++) {
			int64_t value = ns[i];
			ns[i] = ns[shorter];
			ns[shorter] = value;
			shorter += value < pivot;
		}
		if (rank < shorter) {
			high = shorter;
			continue;
		}
		low = shorter;
		for (size_t i = shorter; i < high; i++) {
			int64_t value = ns[i];
			ns[i] = ns[low];
			ns[low] = value;
			low += value == pivot;
		}
		if (rank < low)
			return;
	}
}

static struct tk_histogram histogram_of(const int64_t *ns, size_t count, int64_t min_ns,
					int64_t max_ns)
{
	uint32_t scale = 0;
	while (edge_below(scale, max_ns) - edge_below(scale, min_ns) >= TK_MOST_BUCKETS)
		scale++;
	size_t first = edge_below(scale, min_ns), buckets = edge_below(scale, max_ns) - first + 1;
	struct tk_histogram histogram = {.bucket_count = (uint8_t)buckets,
					 .scale = (uint8_t)scale,
					 .first_edge = (uint16_t)first};
	int64_t ends_ns[64];
	for (size_t i = 0; i < TK_COUNT(ends_ns); i++)
		ends_ns[i] = i < buckets ? edge_ns(scale, first + i + 1) : INT64_MAX;
	for (size_t i = 0; i < count; i++) {
		size_t bucket = 0;
		for (size_t step = TK_COUNT(ends_ns) / 2; step; step /= 2)
			bucket += step * (ends_ns[bucket + step - 1] < ns[i]);
		histogram.counts[bucket]++;
	}
	return histogram;
}

// Reorders the durations.
static void measure(struct tk_marker_stats *stats, int64_t *ns, size_t count)
{
	int64_t min_ns = ns[0], max_ns = ns[0];
	for (size_t i = 0; i < count; i++) {
		min_ns = TK_MIN(min_ns, ns[i]);
		max_ns = TK_MAX(max_ns, ns[i]);
		stats->total_ns += (double)ns[i];
	}
	stats->intervals = count;
	stats->min_ns = (double)min_ns;
	stats->max_ns = (double)max_ns;
	stats->histogram = histogram_of(ns, count, min_ns, max_ns);

	const size_t ranks[] = {(count - 1) / 2, count / 2, count - 1 - count / 10,
				count - 1 - count / 100};
	double at_rank[TK_COUNT(ranks)];
	for (size_t i = 0, from = 0; i < TK_COUNT(ranks); from = ranks[i++]) {
		select_rank(ns + from, count - from, ranks[i] - from);
		at_rank[i] = (double)ns[ranks[i]];
	}
	stats->median_ns = (at_rank[0] + at_rank[1]) / 2;
	stats->p90_ns = at_rank[2];
	stats->p99_ns = at_rank[3];
}

static int compare_stats(const void *a, const void *b)
{
	const struct tk_marker_stats *x = a, *y = b;
	if (x->total_ns != y->total_ns)
		return x->total_ns > y->total_ns ? -1 : 1;
	if (x->count != y->count)
		return x->count > y->count ? -1 : 1;
	if (x->name.i != y->name.i)
		return x->name.i < y->name.i ? -1 : 1;
	return y->kind - x->kind;
}

struct durations {
	TK_ARRAY(int64_t) ns;
	int64_t longest_ns; // -1 for an instant.
};

tk_marker_stats_list tk_marker_stats(const struct tk_profile *profile,
				     const tk_marker_list *markers)
{
	tk_marker_stats_list list = {0};
	TK_ARRAY(struct durations) durations = {0};
	// For each string, and then for the janks, one more than its place in the list.
	size_t janks = profile->strings.texts.count;
	TK_AUTO(free) uint32_t *places = TK_NEW(uint32_t, janks + 1);
	for (size_t i = 0; i < markers->count; i++) {
		const struct tk_marker *marker = tk_marker_at(profile, markers->items[i]);
		uint32_t *place = &places[marker->kind == TK_MARKER_JANK ? janks : marker->name.i];
		if (!*place) {
			TK_PUSH(list, {marker->name, marker->category, marker->kind});
			TK_PUSH(durations, {.longest_ns = -1});
			*place = (uint32_t)list.count;
		}
		struct tk_marker_stats *stats = &list.items[*place - 1];
		struct durations *own = &durations.items[*place - 1];
		int64_t ns = marker->end_ns == TK_NO_TIME ? -1 : marker->end_ns - marker->start_ns;
		stats->count++;
		if (ns >= 0)
			TK_PUSH(own->ns, ns);
		// A tie goes to the first category, so that the list's order does not matter.
		if (ns > own->longest_ns ||
		    (ns == own->longest_ns && marker->category < stats->category))
			stats->category = marker->category;
		own->longest_ns = TK_MAX(own->longest_ns, ns);
	}
	for (size_t i = 0; i < durations.count; i++) {
		if (durations.items[i].ns.count)
			measure(&list.items[i], durations.items[i].ns.items,
				durations.items[i].ns.count);
		free(durations.items[i].ns.items);
	}
	free(durations.items);
	if (list.count)
		qsort(list.items, list.count, sizeof *list.items, compare_stats);
	return list;
}
