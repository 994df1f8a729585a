// Decides whether a diff shows a regression, and which function is to blame: `diff --fail-above`.
// docs/comparing.md gives the rules.
#pragma once

#include "analysis/diff.h"

// How the run changed as a whole. Only an absolute comparison has a use for it.
struct tk_run_change {
	struct tk_change total;
	// False for a profile without times, and for a query that chooses states or a value.
	bool has_elapsed;
	struct tk_change elapsed;  // Without waits for a CPU. Its costs are in nanoseconds.
	double clock_ns[TK_SIDES]; // With them.
	// The part of `elapsed` in which no thread wanted a CPU. It does not depend on the
	// machine's speed, so smaller changes show. Its percentages are of the elapsed time.
	struct tk_change asleep;
};

struct tk_run_change tk_diff_run_change(const struct tk_diff *diff);

enum tk_regression_kind {
	TK_NO_REGRESSION,
	TK_SELF_ROSE,     // A function's own cost, with the platform code that it calls.
	TK_SUBTREE_ROSE,  // A function's cost with all that it calls.
	TK_RUN_COST_ROSE, // The total of the run, though no single function's by enough.
	TK_ELAPSED_ROSE,
};

struct tk_regression {
	enum tk_regression_kind kind;
	double percent;
	// For tk_diff_function(); TK_NONE if there is none to name.
	uint32_t function;
	uint32_t wait; // For elapsed time: the platform function in which `function` waits.
};

// The regression that is beyond noise and over `limit_percent`. `functions` is the diff's list.
struct tk_regression tk_diff_regression(const struct tk_diff *diff,
					const tk_diff_entries *functions, double limit_percent);

// The program's innermost function whose total rose beyond noise and by over `limit_percent`, or
// NULL. A new function does not count: it may only be a wrapper.
const struct tk_diff_entry *tk_diff_risen_subtree(const struct tk_diff *diff,
						  const tk_diff_entries *functions,
						  double limit_percent);
