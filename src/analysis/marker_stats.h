// How many markers of each name there are, and how long they take.
#pragma once

#include "analysis/timeline/markers.h"

// The times are of the intervals alone. p99 is the least duration that 99% do not exceed.
struct tk_marker_stats {
	tk_string_id name;
	uint8_t category; // The longest one's.
	size_t count;
	size_t intervals;
	double total_ns;
	double median_ns;
	double p99_ns;
	double max_ns;
};

// Release it with free(list.items).
typedef TK_ARRAY(struct tk_marker_stats) tk_marker_stats_list;

// The largest total first, then the largest count.
tk_marker_stats_list tk_marker_stats(const struct tk_profile *profile,
				     const tk_marker_list *markers);

// Leaves in the list only the markers that touch the selection's times in their threads, which
// --during and --outside narrow.
void tk_markers_narrow(tk_marker_list *markers, const struct tk_selection *selection);
