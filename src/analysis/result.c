// Passes over a result's rows.
#include "analysis/result.h"

struct tk_row_range tk_rows_of_leaves(const struct tk_result *result)
{
	struct tk_row_range range = {result->leaf_count ? TK_NONE : 0};
	for (size_t i = 0; i < result->leaf_count; i++) {
		range.first = TK_MIN(range.first, result->leaves[i].row);
		range.end = TK_MAX(range.end, result->leaves[i].row + 1);
	}
	return range;
}

bool *tk_rows_containing(const struct tk_rows *rows, const bool *functions)
{
	bool *contains = tk_realloc(NULL, rows->count, sizeof *contains);
	const uint32_t *parent = rows->parent, *function = rows->function;
	for (uint32_t row = 0, count = rows->count; row < count; row++)
		contains[row] = functions[function[row]] |
				(parent[row] != TK_NONE && contains[parent[row]]);
	return contains;
}
