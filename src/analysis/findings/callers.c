// Finds the callers through which most of a finding's cost is reached. A small helper says little
// without them.
#include "analysis/findings/survey.h"

static const double LEAST_SHARE = 0.75;

// Moves each leaf up to the next frame of the program's own, and gives the function that most of
// their weight is then in, or TK_NONE. This is Boyer and Moore's majority vote, with weights.
static uint32_t climb(const struct tk_survey *survey, tk_leaves *leaves)
{
	uint32_t candidate = TK_NONE;
	double lead = 0;
	for (size_t i = 0; i < leaves->count; i++) {
		struct tk_leaf *leaf = &leaves->items[i];
		uint32_t parent = survey->rows->parent[leaf->row];
		leaf->row = parent == TK_NONE ? TK_NONE : survey->own_rows[parent];
		uint32_t function =
			leaf->row == TK_NONE ? TK_NONE : survey->rows->function[leaf->row];
		lead += function == candidate ? leaf->weight : -leaf->weight;
		if (lead < 0) {
			candidate = function;
			lead = -lead;
		}
	}
	return candidate;
}

// Returns the weight of those kept.
static double keep_only(const struct tk_survey *survey, tk_leaves *leaves, uint32_t function)
{
	size_t kept = 0;
	double weight = 0;
	for (size_t i = 0; i < leaves->count; i++) {
		struct tk_leaf leaf = leaves->items[i];
		if (leaf.row == TK_NONE || survey->rows->function[leaf.row] != function)
			continue;
		leaves->items[kept++] = leaf;
		weight += leaf.weight;
	}
	leaves->count = kept;
	return weight;
}

void tk_add_callers(const struct tk_survey *survey, struct tk_finding *finding, tk_leaves leaves)
{
	for (size_t i = 0; i < leaves.count; i++)
		leaves.items[i].row = survey->own_rows[leaves.items[i].row];
	double whole = keep_only(survey, &leaves, finding->function);
	for (uint32_t callee = finding->function;
	     callee != TK_NONE && finding->caller_count < TK_MOST_CALLERS;) {
		uint32_t caller = climb(survey, &leaves);
		if (caller == TK_NONE || caller == callee ||
		    survey->profile->funcs.rows.items[caller].flags & TK_FUNC_UNNAMED ||
		    keep_only(survey, &leaves, caller) < LEAST_SHARE * whole)
			break;
		callee = finding->callers[finding->caller_count++] = caller;
	}
	free(leaves.items);
}
