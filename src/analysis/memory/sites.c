// Sums a result by the function that asked for the memory.
#include "analysis/memory/sites.h"

#include <math.h>

#include "analysis/memory/view.h"
#include "analysis/memory/wrappers.h"
#include "base/map.h"

double tk_estimate_error(struct tk_stream_total estimate)
{
	return 1.96 * sqrt(estimate.variance);
}

// Adds each selected sample to `estimates[index_of_row[its row]]`, or with NULL to the first.
static void add_estimates(const struct tk_result *result, const uint32_t *index_of_row,
			  struct tk_stream_total *estimates)
{
	bool is_view = tk_stream_view_of(result->profile);
	for (uint32_t thread = 0; thread < result->profile->threads.count; thread++) {
		struct tk_pieces pieces = tk_selection_pieces(result->selection, thread);
		for (struct tk_piece piece; tk_pieces_next(&pieces, &piece);) {
			uint32_t row = tk_result_row(result, piece.sample.stack);
			if (row == TK_NONE || (index_of_row && index_of_row[row] == TK_NONE))
				continue;
			struct tk_stream_total *sum =
				&estimates[index_of_row ? index_of_row[row] : 0];
			sum->amount += piece.weight;
			if (!is_view)
				continue;
			sum->variance +=
				tk_sample_value(pieces.samples, piece.row, TK_VIEW_VARIANCE);
			sum->blocks += tk_sample_value(pieces.samples, piece.row, TK_VIEW_BLOCKS);
		}
	}
}

struct tk_stream_total tk_result_estimate(const struct tk_result *result)
{
	struct tk_stream_total estimate = {0};
	if (tk_stream_view_of(result->profile))
		add_estimates(result, NULL, &estimate);
	estimate.amount = result->total;
	return estimate;
}

// A stack may end in a frame that is no code, such as a Java object's class or a page fault.
static uint32_t site_row(const struct tk_rows *rows, const uint32_t *own_rows, uint32_t row)
{
	uint32_t parent = rows->parent[row];
	uint32_t own =
		own_rows[row] == TK_NONE && parent != TK_NONE ? own_rows[parent] : own_rows[row];
	return own == TK_NONE ? row : own;
}

static int compare_sites(const void *a, const void *b)
{
	const struct tk_allocation_site *x = a, *y = b;
	if (x->estimate.amount != y->estimate.amount)
		return x->estimate.amount > y->estimate.amount ? -1 : 1;
	return (x->function > y->function) - (x->function < y->function);
}

// Gives the site its heaviest frame and its callers, from its leaves.
static void describe(const struct tk_result *result, const uint32_t *own_rows, tk_leaves leaves,
		     struct tk_allocation_site *site)
{
	TK_AUTO(map) struct tk_map frames = {0};
	TK_AUTO(free) double *sums = TK_NEW(double, leaves.count);
	double most = -INFINITY;
	for (size_t i = 0; i < leaves.count; i++) {
		tk_frame_id frame = result->profile->stacks.frame[leaves.items[i].row];
		uint32_t *index = tk_map_slot(&frames, frame.i);
		*index = *index == TK_NONE ? (uint32_t)i : *index;
		if ((sums[*index] += leaves.items[i].weight) > most) {
			most = sums[*index];
			site->frame = frame;
		}
	}
	site->callers =
		tk_find_callers(result->profile, &result->rows, own_rows, site->function, leaves);
}

static void describe_all(const struct tk_result *result, const uint32_t *own_rows,
			 struct tk_allocation_sites *sites)
{
	TK_AUTO(map) struct tk_map ranks = {0};
	for (uint32_t rank = 0; rank < sites->largest.count; rank++)
		*tk_map_slot(&ranks, sites->largest.items[rank].function) = rank;
	TK_AUTO(free) tk_leaves *leaves = TK_NEW(tk_leaves, sites->largest.count);
	for (size_t i = 0; i < result->leaf_count; i++) {
		struct tk_leaf leaf = result->leaves[i];
		leaf.row = site_row(&result->rows, own_rows, leaf.row);
		uint32_t rank = tk_map_get(&ranks, result->rows.function[leaf.row]);
		if (rank != TK_NONE)
			TK_PUSH(leaves[rank], leaf);
	}
	for (size_t rank = 0; rank < sites->largest.count; rank++)
		describe(result, own_rows, leaves[rank], &sites->largest.items[rank]);
}

struct tk_allocation_sites tk_find_sites(const struct tk_result *result, size_t most)
{
	const struct tk_rows *rows = &result->rows;
	TK_AUTO(free) uint32_t *own_rows = tk_find_allocating_rows(result->profile, rows);
	TK_AUTO(free) uint32_t *index_of_row = TK_NEW(uint32_t, rows->count);
	memset(index_of_row, 0xff, rows->count * sizeof *index_of_row);
	TK_AUTO(map) struct tk_map functions = {0};
	for (size_t i = 0; i < result->leaf_count; i++) {
		uint32_t row = result->leaves[i].row;
		uint32_t *index =
			tk_map_slot(&functions, rows->function[site_row(rows, own_rows, row)]);
		*index = *index == TK_NONE ? (uint32_t)functions.entries.count - 1 : *index;
		index_of_row[row] = *index;
	}
	struct tk_allocation_sites sites = {.count = functions.entries.count};
	TK_AUTO(free)
	struct tk_stream_total *estimates = TK_NEW(struct tk_stream_total, sites.count);
	add_estimates(result, index_of_row, estimates);
	for (size_t i = 0; i < sites.count; i++)
		TK_PUSH(sites.largest,
			{(uint32_t)functions.entries.items[i].key, .estimate = estimates[i]});
	if (sites.count)
		qsort(sites.largest.items, sites.count, sizeof(struct tk_allocation_site),
		      compare_sites);
	sites.largest.count = TK_MIN(sites.count, most);
	describe_all(result, own_rows, &sites);
	return sites;
}

struct tk_function tk_site_function(const struct tk_profile *profile,
				    const struct tk_allocation_site *site)
{
	struct tk_function function = tk_function(profile, site->function);
	const struct tk_frame *frame = tk_frame(profile, site->frame);
	if (frame->func.i == site->function && frame->line) {
		function.line = frame->line;
		function.file = frame->file.i ? tk_string(profile, frame->file) : function.file;
	}
	return function;
}
