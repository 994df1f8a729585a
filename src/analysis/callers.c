// Finds the callers through which most of a function's cost is reached.
#include "analysis/callers.h"

static const double LEAST_SHARE = 0.75;

// Moves each leaf up to the next frame of the program's own, and gives the function that most of
// their weight is then in, or TK_NONE. This is Boyer and Moore's majority vote, with weights.
static uint32_t climb(const struct tk_rows *rows, const uint32_t *own_rows, tk_leaves *leaves)
{
	uint32_t candidate = TK_NONE;
	double lead = 0;
	for (size_t i = 0; i < leaves->count; i++) {
		struct tk_leaf *leaf = &leaves->items[i];
		uint32_t parent = rows->parent[leaf->row];
		leaf->row = parent == TK_NONE ? TK_NONE : own_rows[parent];
		uint32_t function = leaf->row == TK_NONE ? TK_NONE : rows->function[leaf->row];
		lead += function == candidate ? leaf->weight : -leaf->weight;
		if (lead < 0) {
			candidate = function;
			lead = -lead;
		}
	}
	return candidate;
}

// Returns the weight of those kept.
static double keep_only(const struct tk_rows *rows, tk_leaves *leaves, uint32_t function)
{
	size_t kept = 0;
	double weight = 0;
	for (size_t i = 0; i < leaves->count; i++) {
		struct tk_leaf leaf = leaves->items[i];
		if (leaf.row == TK_NONE || rows->function[leaf.row] != function)
			continue;
		leaves->items[kept++] = leaf;
		weight += leaf.weight;
	}
	leaves->count = kept;
	return weight;
}

struct tk_callers tk_find_callers(const struct tk_profile *profile, const struct tk_rows *rows,
				  const uint32_t *own_rows, uint32_t function, tk_leaves leaves)
{
	struct tk_callers callers = {0};
	for (size_t i = 0; i < leaves.count; i++)
		leaves.items[i].row = own_rows[leaves.items[i].row];
	double whole = keep_only(rows, &leaves, function);
	for (uint32_t callee = function; callee != TK_NONE && callers.count < TK_MOST_CALLERS;) {
		uint32_t caller = climb(rows, own_rows, &leaves);
		if (caller == TK_NONE || caller == callee ||
		    profile->funcs.rows.items[caller].flags & TK_FUNC_UNNAMED ||
		    keep_only(rows, &leaves, caller) < LEAST_SHARE * whole)
			break;
		callee = callers.functions[callers.count++] = caller;
	}
	free(leaves.items);
	return callers;
}
