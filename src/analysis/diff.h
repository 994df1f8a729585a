// Compares two profiles and tells real changes from sampling noise.
#pragma once

#include "analysis/tree.h"

enum tk_side {
	TK_BEFORE,
	TK_AFTER,
	TK_SIDES,
};

struct tk_change {
	double cost[TK_SIDES]; // In each profile's own unit.
	// In percent of the total: the difference of the shares or, if absolute, of the costs as a
	// share of the total before.
	double percent;
	double noise; // The largest `percent`, of either sign, that chance would explain.
	bool significant;
};

// A function, or a node of the difference tree.
struct tk_diff_entry {
	uint32_t function; // For tk_diff_function(); the same in every query on the two profiles.
	const char *category;
	const char *color; // The category's.
	struct tk_change self;
	struct tk_change total;
	// For nodes only.
	uint32_t parent;
	uint32_t depth;
	bool has_children;
};

// Release it with free(entries.items).
typedef TK_ARRAY(struct tk_diff_entry) tk_diff_entries;

struct tk_diff;

// The two queries may be one. A function that both name need be in only one of the profiles. The
// analyses must outlive the diff.
TK_MUST_USE struct tokay_error *tk_diff_create(struct tk_analysis *const analyses[TK_SIDES],
					       const struct tk_query *const queries[TK_SIDES],
					       bool absolute, struct tk_diff **out);
void tk_diff_destroy(struct tk_diff *diff);
TK_DEFINE_AUTO(diff, struct tk_diff)

const struct tk_result *tk_diff_result(const struct tk_diff *diff, enum tk_side side);
// As the later profile describes it, if that has it.
struct tk_function tk_diff_function(const struct tk_diff *diff, uint32_t function);

// Every function of either side: significant changes of self cost first, then the largest.
tk_diff_entries tk_diff_functions(struct tk_diff *diff);

// The difference tree, inverted if the later query is. It works as analysis/tree.h does, from
// TK_TREE_TOP; children come largest change of total first.
struct tk_diff_entry tk_diff_node(struct tk_diff *diff, uint32_t node);
struct tk_children tk_diff_children(struct tk_diff *diff, uint32_t node);
uint32_t tk_diff_find(struct tk_diff *diff, const uint32_t *functions, size_t count);
uint32_t tk_diff_next(struct tk_diff *diff, uint32_t node, bool descend);
