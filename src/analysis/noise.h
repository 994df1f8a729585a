// Tells a real change of cost from sampling noise. docs/reports.md gives the method.
#pragma once

#include <stdbool.h>

enum tk_side {
	TK_BEFORE,
	TK_AFTER,
	TK_SIDES,
};

// A sum of sampled weights.
struct tk_estimate {
	double cost;
	double variance;
};

struct tk_comparison {
	bool absolute;
	struct tk_estimate whole[TK_SIDES];
	double scale[TK_SIDES]; // Brings each side's costs to a common unit.
};

// The costs that are judged together, and so share one allowance for false alarms.
struct tk_family {
	double members;
	double shares; // The sum of their shares of the whole, as the mean of the sides.
};

struct tk_change {
	double cost[TK_SIDES]; // In each profile's own unit.
	// In percent of the total: the difference of the shares or, if absolute, of the costs as a
	// share of the total before.
	double percent;
	double noise; // The largest `percent`, of either sign, that chance would explain.
	bool significant;
};

struct tk_change tk_judge_change(const struct tk_comparison *comparison, struct tk_family family,
				 const struct tk_estimate parts[TK_SIDES]);
