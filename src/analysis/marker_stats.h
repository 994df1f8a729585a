// How many markers of each name there are, and how long they take.
#pragma once

#include "analysis/timeline/markers.h"

enum {
	TK_MOST_BUCKETS = 40,
};

// The buckets have round edges, about evenly spaced on a logarithmic scale.
struct tk_histogram {
	uint32_t counts[TK_MOST_BUCKETS];
	uint8_t bucket_count;
	uint8_t scale;       // Which round numbers are edges.
	uint16_t first_edge; // Among those of the scale.
};

// Bucket N holds the durations above edge N, up to and including edge N + 1. A first edge of 0 is
// included too.
int64_t tk_histogram_edge_ns(const struct tk_histogram *histogram, uint32_t edge);

// The times are of the intervals alone. p99 is the least duration that 99% do not exceed, and p90
// likewise.
struct tk_marker_stats {
	tk_string_id name;
	uint8_t category; // The longest one's.
	uint8_t kind;     // The first one's.
	size_t count;
	size_t intervals;
	double total_ns;
	double min_ns;
	double median_ns;
	double p90_ns;
	double p99_ns;
	double max_ns;
	struct tk_histogram histogram;
};

// Release it with free(list.items).
typedef TK_ARRAY(struct tk_marker_stats) tk_marker_stats_list;

// The largest total first, then the largest count. Janks are apart from other markers of their
// name.
tk_marker_stats_list tk_marker_stats(const struct tk_profile *profile,
				     const tk_marker_list *markers);
