// Totals and links a result's rows, in one backward pass.
#include "analysis/links.h"

enum {
	AHEAD = 32, // Rows, by which the parents are fetched early.
};

// A query on few threads uses only a stretch of the rows, and only that is cleared.
struct tk_links tk_links_make(const struct tk_result *result)
{
	const uint32_t *parent = result->rows.parent;
	const struct tk_leaf *leaves = result->leaves;
	uint32_t count = result->rows.count, leaf_count = (uint32_t)result->leaf_count;
	struct tk_row_range range = tk_rows_of_leaves(result);
	uint32_t low = range.first, end = range.end, first_root = 0;
	struct tk_row_link *rows = tk_realloc(NULL, count, sizeof *rows);
	memset(rows + low, 0, (end - low) * sizeof *rows);

	uint32_t *next_of_leaf = tk_realloc(NULL, leaf_count, sizeof *next_of_leaf);
	for (uint32_t i = 0; i < leaf_count; i++) {
		struct tk_row_link *link = &rows[leaves[i].row];
		link->total += leaves[i].weight;
		next_of_leaf[i] = link->first_child;
		link->first_child = count + i + 1;
	}
	for (uint32_t row = end; row-- > low;) {
		if (row >= AHEAD && parent[row - AHEAD] != TK_NONE)
			__builtin_prefetch(&rows[parent[row - AHEAD]], 1);
		if (!rows[row].first_child)
			continue;
		uint32_t *first = &first_root, above = parent[row];
		if (TK_UNLIKELY(above < low)) {
			memset(rows + above, 0, (low - above) * sizeof *rows);
			low = above;
		}
		if (above != TK_NONE) {
			rows[above].total += rows[row].total;
			first = &rows[above].first_child;
		}
		rows[row].next = *first;
		*first = row + 1;
	}
	return (struct tk_links){rows, next_of_leaf, first_root};
}

void tk_links_release(struct tk_links *links)
{
	free(links->rows);
	free(links->next_of_leaf);
}
