// Charges each sample of a diff to the program's innermost function that both sides have.
//
// The cost of a function that was renamed, inlined or split off thus goes to the same caller on
// both sides, and that of platform code to the function that called it. Time under
// "(unsampled)" is charged to nobody.
#pragma once

#include "analysis/diff_internal.h"

// What is charged to one function.
struct tk_charge {
	struct tk_estimate cost[TK_SIDES];
	// Of the later side's cost: the new function that has the most of it, and how much.
	uint32_t new_function;
	double new_cost;
	// The same for the platform function that the program called.
	uint32_t platform_call;
	double platform_cost;
};

struct tk_blame {
	const struct tk_diff *diff;
	// For each of the diff's functions. One that a side may only have missed counts as there.
	bool *on_both_sides;
	// One for each of the diff's functions, then one for the stacks that have none to charge.
	struct tk_charge *charges;
	uint32_t count;
	struct tk_arena arena;
};

// TK_AUTO(blame) calls it.
void tk_blame_release(struct tk_blame *blame);
#define tk_auto_blame tk_blame_release

// Charges the costs that the diff compares.
struct tk_blame tk_blame_costs(const struct tk_diff *diff);
// Charges the time in one state instead, with neither variances nor runs. Waits for other threads
// and processes are left out unless `with_joins`.
struct tk_blame tk_blame_waits(const struct tk_diff *diff, enum tk_state state, bool with_joins);

// How much a charge rose, in the sides' common unit and as the mean of the runs, or as a share.
double tk_blame_rise(const struct tk_blame *blame, uint32_t charge);
// The charge that rose most.
uint32_t tk_blame_largest_rise(const struct tk_blame *blame);
// The function to name for a charge's rise: a new function below it, if that explains the rise.
// May be TK_NONE.
uint32_t tk_blame_culprit(const struct tk_blame *blame, uint32_t charge);
