// A function with the tree of its callers and the tree of its callees.
#pragma once

#include "analysis/tree.h"

// Both trees have the function as their root, at its outermost call, so their totals are equal.
struct tk_butterfly {
	double whole; // The query's total, before the function is singled out.
	double total;
	double self;             // Also where it recurs, as in the function list.
	struct tk_tree *callers; // Inverted.
	struct tk_tree *callees;
	struct tk_result *whole_result;
	struct tk_result *callers_result;
	struct tk_result *callees_result;
};

// `selector` is as in analysis/selector.h. It applies to what the whole query leaves.
TK_MUST_USE struct tokay_error *tk_butterfly_create(struct tk_analysis *analysis,
						    const struct tk_query *query,
						    const char *selector,
						    struct tk_butterfly **out);
void tk_butterfly_destroy(struct tk_butterfly *butterfly);
TK_DEFINE_AUTO(butterfly, struct tk_butterfly)
