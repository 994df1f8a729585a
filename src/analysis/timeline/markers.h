// Numbers a profile's markers, and lists those that a selection and a search take.
#pragma once

#include "analysis/selection.h"

struct tk_marker_ref {
	uint32_t thread;
	uint32_t row;
};

// Release it with free(list.items).
typedef TK_ARRAY(struct tk_marker_ref) tk_marker_list;

enum tk_marker_order {
	TK_MARKERS_BY_START,
	TK_MARKERS_BY_DURATION, // Longest first. This and the next fall back on the start.
	TK_MARKERS_BY_NAME,
	TK_MARKER_ORDERS,
	TK_MARKERS_UNSORTED = TK_MARKER_ORDERS, // Thread by thread, which is quickest.
};

// The profile must outlive it.
struct tk_marker_index {
	const struct tk_profile *profile;
	uint32_t *first; // For each thread, the number of its first marker; then the count of all.
	tk_marker_list sorted[TK_MARKER_ORDERS]; // All markers, once needed.
};

struct tk_marker_index *tk_marker_index_create(const struct tk_profile *profile);
void tk_marker_index_destroy(struct tk_marker_index *index);
TK_DEFINE_AUTO(marker_index, struct tk_marker_index)

TK_INLINE const struct tk_marker *tk_marker_at(const struct tk_profile *profile,
					       struct tk_marker_ref ref)
{
	return &profile->threads.items[ref.thread].markers.items[ref.row];
}

// An instant ends where it starts.
TK_INLINE int64_t tk_marker_last_ns(const struct tk_marker *marker)
{
	return marker->end_ns == TK_NO_TIME ? marker->start_ns : marker->end_ns;
}

TK_INLINE uint32_t tk_marker_number(const struct tk_marker_index *index, struct tk_marker_ref ref)
{
	return index->first[ref.thread] + ref.row;
}

bool tk_marker_find(const struct tk_marker_index *index, uint32_t number,
		    struct tk_marker_ref *out);

// The markers that touch the selection's times in their own threads: its range, as --during and
// --outside narrow it. `search` is as in marker_search.h.
tk_marker_list tk_markers_select(struct tk_marker_index *index,
				 const struct tk_selection *selection, const char *search,
				 enum tk_marker_order order);

// Leaves in the list only the markers that have exactly this name.
void tk_markers_keep_named(const struct tk_profile *profile, tk_marker_list *list,
			   const char *name);

// Orders a list by one key for each marker, keeping the order of equals. Frees the keys.
void tk_markers_sort(tk_marker_list *list, uint64_t *keys);
