// Totals and links a result's rows, in one backward pass.
#include "analysis/links.h"

struct tk_links tk_links_make(const struct tk_result *result)
{
	const uint32_t *parent = result->rows.parent;
	uint32_t count = result->rows.count, first_root = 0;
	struct tk_link *rows = TK_NEW(struct tk_link, count);
	uint32_t *next_of_leaf = tk_realloc(NULL, result->leaf_count, sizeof *next_of_leaf);
	for (uint32_t i = 0, leaves = (uint32_t)result->leaf_count; i < leaves; i++) {
		struct tk_link *link = &rows[result->leaves[i].row];
		link->total += result->leaves[i].weight;
		next_of_leaf[i] = link->first_child;
		link->first_child = count + i + 1;
	}
	for (uint32_t row = count; row--;) {
		if (!rows[row].first_child)
			continue;
		uint32_t *first = &first_root;
		if (parent[row] != TK_NONE) {
			rows[parent[row]].total += rows[row].total;
			first = &rows[parent[row]].first_child;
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
