// --by: copies each group's stacks under a root of its own.
#pragma once

#include "analysis/sums.h"

// The stack table with the copies after it. Release each column with free().
struct tk_grouped {
	TK_ARRAY(uint32_t) parent;
	TK_ARRAY(uint32_t) function;
	TK_ARRAY(uint8_t) category;
	TK_ARRAY(uint32_t) origin; // Only of the copies.
	uint32_t table_rows;
	uint32_t *thread_group;
	uint32_t *row_group;
	struct tk_by_products by_products; // Zeroed, unless the grouping has found them.
};

void tk_grouped_release(struct tk_grouped *grouped);

// Moves `result`, whose rows are final, onto `grouped`, and gives its leaves.
tk_leaves tk_group(struct tk_result *result, enum tk_measure measure, struct tk_grouped *grouped);
