// Numbers a profile's markers, and lists those that a selection and a search take.
#include "analysis/timeline/markers.h"

#include "analysis/timeline/marker_search.h"
#include "base/search.h"

enum {
	DIGIT_BITS = 11,
	DIGITS = 1 << DIGIT_BITS,
};

struct tk_marker_index *tk_marker_index_create(const struct tk_profile *profile)
{
	struct tk_marker_index *index = TK_NEW(struct tk_marker_index, 1);
	index->profile = profile;
	index->first = TK_NEW(uint32_t, profile->threads.count + 1);
	for (size_t i = 0; i < profile->threads.count; i++)
		index->first[i + 1] =
			index->first[i] + (uint32_t)profile->threads.items[i].markers.count;
	return index;
}

void tk_marker_index_destroy(struct tk_marker_index *index)
{
	if (!index)
		return;
	for (int order = 0; order < TK_MARKER_ORDERS; order++)
		free(index->sorted[order].items);
	free(index->first);
	free(index);
}

bool tk_marker_find(const struct tk_marker_index *index, uint32_t number, struct tk_marker_ref *out)
{
	size_t threads = index->profile->threads.count;
	size_t thread = TK_LOWER_BOUND(i, threads, index->first[i + 1] <= number);
	*out = (struct tk_marker_ref){(uint32_t)thread, number - index->first[thread]};
	return thread < threads;
}

// A radix sort: qsort() is not stable, and takes a second over a few million markers.
void tk_markers_sort(tk_marker_list *list, uint64_t *keys)
{
	size_t count = list->count;
	uint64_t varying = 0;
	for (size_t i = 1; i < count; i++)
		varying |= keys[i] ^ keys[0];

	uint64_t *spare_keys = TK_NEW(uint64_t, count);
	struct tk_marker_ref *spare = TK_NEW(struct tk_marker_ref, list->capacity);
	for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
		if (!(varying >> shift & (DIGITS - 1)))
			continue;
		size_t place[DIGITS + 1] = {0};
		for (size_t i = 0; i < count; i++)
			place[(keys[i] >> shift & (DIGITS - 1)) + 1]++;
		for (size_t digit = 1; digit < DIGITS; digit++)
			place[digit] += place[digit - 1];
		for (size_t i = 0; i < count; i++) {
			size_t to = place[keys[i] >> shift & (DIGITS - 1)]++;
			spare_keys[to] = keys[i];
			spare[to] = list->items[i];
		}
		uint64_t *sorted_keys = spare_keys;
		struct tk_marker_ref *sorted = spare;
		spare_keys = keys;
		spare = list->items;
		keys = sorted_keys;
		list->items = sorted;
	}
	free(keys);
	free(spare_keys);
	free(spare);
}

struct name {
	const char *text;
	tk_string_id id;
};

static int compare_names(const void *a, const void *b)
{
	const char *x = ((const struct name *)a)->text, *y = ((const struct name *)b)->text;
	int order = strcasecmp(x, y);
	return order ? order : strcmp(x, y);
}

// For each string that names a marker, its place in the alphabet, from 1.
static uint32_t *rank_names(const struct tk_profile *profile, const tk_marker_list *list)
{
	uint32_t *ranks = TK_NEW(uint32_t, profile->strings.texts.count);
	TK_ARRAY(struct name) names = {0};
	for (size_t i = 0; i < list->count; i++) {
		tk_string_id id = tk_marker_at(profile, list->items[i])->name;
		if (!ranks[id.i])
			TK_PUSH(names, {tk_string(profile, id), id});
		ranks[id.i] = 1;
	}
	if (names.count)
		qsort(names.items, names.count, sizeof *names.items, compare_names);
	for (uint32_t i = 0; i < names.count; i++)
		ranks[names.items[i].id.i] = i + 1;
	free(names.items);
	return ranks;
}

static void sort_in_order(const struct tk_profile *profile, tk_marker_list *list,
			  enum tk_marker_order order)
{
	TK_AUTO(free)
	uint32_t *ranks = order == TK_MARKERS_BY_NAME ? rank_names(profile, list) : NULL;
	uint64_t *keys = TK_NEW(uint64_t, list->count);
	for (size_t i = 0; i < list->count; i++) {
		const struct tk_marker *marker = tk_marker_at(profile, list->items[i]);
		if (ranks)
			keys[i] = ranks[marker->name.i];
		else if (order == TK_MARKERS_BY_START)
			keys[i] = (uint64_t)marker->start_ns ^ 1ULL << 63;
		else
			keys[i] = ~(uint64_t)(tk_marker_last_ns(marker) - marker->start_ns);
	}
	tk_markers_sort(list, keys);
}

static const tk_marker_list *all_in_order(struct tk_marker_index *index, enum tk_marker_order order)
{
	const struct tk_profile *profile = index->profile;
	tk_marker_list *list = &index->sorted[order];
	if (list->count)
		return list;
	TK_RESERVE(*list, index->first[profile->threads.count]);
	for (uint32_t thread = 0; thread < profile->threads.count; thread++)
		for (uint32_t row = 0; row < profile->threads.items[thread].markers.count; row++)
			TK_PUSH(*list, {thread, row});
	sort_in_order(profile, list, TK_MARKERS_BY_START);
	if (order != TK_MARKERS_BY_START)
		sort_in_order(profile, list, order);
	return list;
}

tk_marker_list tk_markers_select(struct tk_marker_index *index,
				 const struct tk_selection *selection, const char *search,
				 enum tk_marker_order order)
{
	const struct tk_profile *profile = index->profile;
	TK_AUTO(marker_search)
	struct tk_marker_search *terms = tk_marker_search_create(profile, search);
	// Markers are tested in the order of memory, which is much faster than in any other.
	tk_marker_list list = {0};
	for (uint32_t i = 0; i < profile->threads.count; i++) {
		const struct tk_thread *thread = &profile->threads.items[i];
		const tk_spans *spans = &selection->spans[i];
		for (uint32_t row = 0, span = 0; row < thread->markers.count; row++) {
			const struct tk_marker *marker = &thread->markers.items[row];
			while (span < spans->count && spans->items[span].end_ns <= marker->start_ns)
				span++;
			if (span == spans->count)
				break;
			if (tk_span_has_marker(spans->items[span], marker) &&
			    tk_marker_search_takes(terms, thread, marker))
				TK_PUSH(list, {i, row});
		}
	}
	if (order == TK_MARKERS_UNSORTED || !list.count)
		return list;

	TK_AUTO(free) bool *taken = TK_NEW(bool, index->first[profile->threads.count]);
	for (size_t i = 0; i < list.count; i++)
		taken[tk_marker_number(index, list.items[i])] = true;
	const tk_marker_list *all = all_in_order(index, order);
	list.count = 0;
	for (size_t i = 0; i < all->count; i++)
		if (taken[tk_marker_number(index, all->items[i])])
			list.items[list.count++] = all->items[i];
	return list;
}

void tk_markers_keep_named(const struct tk_profile *profile, tk_marker_list *list, const char *name)
{
	tk_string_id id;
	size_t count = tk_strings_find(&profile->strings, name, &id) ? list->count : 0;
	list->count = 0;
	for (size_t i = 0; i < count; i++)
		if (tk_marker_at(profile, list->items[i])->name.i == id.i)
			list->items[list->count++] = list->items[i];
}
