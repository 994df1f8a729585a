// What the files of the diff share, and its users do not see.
#pragma once

#include "analysis/diff.h"
#include "analysis/matching.h"

// A side's query runs several times, each time for another measure of the same stacks.
enum {
	TK_DIFF_COST,      // Of all runs together.
	TK_DIFF_VARIANCE,  // Of that cost.
	TK_DIFF_FIRST_RUN, // The cost of each run follows, if there are several.
};

struct tk_diff_side {
	struct tk_analysis *analysis;
	struct tk_query query;
	TK_ARRAY(struct tk_result *) results; // One for each measure.
};

struct tk_diff {
	struct tk_diff_side sides[TK_SIDES];
	struct tk_matching matching;
	struct tk_comparison comparison;
	struct tk_arena arena;     // Holds the `runs` of the comparison's wholes.
	struct tk_diff_tree *tree; // NULL until a node is asked for.
};

// What has been summed for one function or node.
struct tk_diff_sums {
	struct tk_estimate self[TK_SIDES];
	struct tk_estimate total[TK_SIDES];
	const struct tk_profile *profile; // That `category` belongs to; NULL if nothing was added.
	uint8_t category;
};

// Where an amount comes from.
struct tk_diff_source {
	enum tk_side side;
	uint32_t measure;
};

// The estimates' `runs` are allocated from `arena`.
void tk_diff_add(const struct tk_diff *diff, struct tk_arena *arena, struct tk_diff_source source,
		 double amount, struct tk_estimate estimates[TK_SIDES]);
void tk_diff_add_cost(const struct tk_diff *diff, struct tk_arena *arena,
		      struct tk_diff_source source, struct tk_cost cost, struct tk_diff_sums *sums);

struct tk_diff_entry tk_diff_judge(const struct tk_diff *diff, uint32_t function,
				   const struct tk_diff_sums *sums, struct tk_family selves,
				   struct tk_family totals);

// What a side's cost adds to the `shares` of a family.
double tk_diff_mean_share(const struct tk_diff *diff, enum tk_side side, double cost);

// For qsort(): the larger change comes first.
int tk_compare_changes(const struct tk_change *x, const struct tk_change *y);

// Runs a side's query on all its runs again, for other states.
struct tk_result *tk_diff_run_in_states(const struct tk_diff *diff, enum tk_side side,
					uint32_t states);

void tk_diff_tree_destroy(struct tk_diff_tree *tree);
