// Compares two profiles, or two sets of runs, and tells real changes from noise.
#pragma once

#include "analysis/costs.h"
#include "analysis/noise.h"
#include "analysis/runs.h"
#include "analysis/tree.h"

// A function, or a node of the difference tree.
struct tk_diff_entry {
	uint32_t function; // For tk_diff_function(); the same in every query on the two profiles.
	const char *category;
	const char *color; // The category's.
	bool platform;     // Whether the category is platform code.
	struct tk_change self;
	struct tk_change total;
	// For nodes only.
	uint32_t parent;
	uint32_t depth;
	bool has_children;
};

TK_INLINE const struct tk_change *tk_diff_change(const struct tk_diff_entry *entry,
						 enum tk_cost_order order)
{
	return order == TK_ORDER_SELF ? &entry->self : &entry->total;
}

// Release it with free(entries.items).
typedef TK_ARRAY(struct tk_diff_entry) tk_diff_entries;

struct tk_diff;

// The two queries may be one. A function that both name need be in only one of the profiles. The
// analyses must outlive the diff.
TK_MUST_USE struct tokay_error *tk_diff_create(struct tk_analysis *const analyses[TK_SIDES],
					       const struct tk_query *const queries[TK_SIDES],
					       bool absolute, struct tk_diff **out);
// The same for several runs a side. Costs are then the means of the runs.
TK_MUST_USE struct tokay_error *
tk_diff_create_over_runs(const struct tk_runs runs[TK_SIDES],
			 const struct tk_query *const queries[TK_SIDES], bool absolute,
			 struct tk_diff **out);
void tk_diff_destroy(struct tk_diff *diff);
TK_DEFINE_AUTO(diff, struct tk_diff)

// Of all the side's runs together. The later one's selection also has the comparison's warnings.
const struct tk_result *tk_diff_result(const struct tk_diff *diff, enum tk_side side);
const struct tk_comparison *tk_diff_comparison(const struct tk_diff *diff);
// As the later profile describes it, if that has it.
struct tk_function tk_diff_function(const struct tk_diff *diff, uint32_t function);

// Every function of either side: significant changes of self cost first, then the largest.
tk_diff_entries tk_diff_functions(struct tk_diff *diff);
tk_diff_entries tk_diff_functions_by(struct tk_diff *diff, enum tk_cost_order order);

// The difference tree, inverted if the later query is. It works as analysis/tree.h does, from
// TK_TREE_TOP; children come largest change of total first.
struct tk_diff_entry tk_diff_node(struct tk_diff *diff, uint32_t node);
struct tk_children tk_diff_children(struct tk_diff *diff, uint32_t node);
uint32_t tk_diff_next(struct tk_diff *diff, uint32_t node, bool descend);
