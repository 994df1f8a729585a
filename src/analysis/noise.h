// Tells a real change of cost from sampling noise, and from the spread between runs.
// docs/comparing.md gives the method.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum tk_side {
	TK_BEFORE,
	TK_AFTER,
	TK_SIDES,
};

// A sum of sampled weights, over all the runs of one side.
struct tk_estimate {
	double cost;
	double variance; // From sampling alone.
	double *runs;    // Each run's part of the cost. NULL if there is one run, or if all are 0.
};

struct tk_comparison {
	bool absolute;
	struct tk_estimate whole[TK_SIDES];
	double scale[TK_SIDES];  // Brings each side's costs to a common unit.
	uint32_t runs[TK_SIDES]; // At least 1.
	// How much a cost is assumed to vary between runs, as a fraction of itself.
	double assumed_spread;
};

// The costs that are judged together, and so share one allowance for false alarms.
struct tk_family {
	double members;
	double shares; // The sum of their shares of the whole, as the mean of the sides.
};

struct tk_change {
	double cost[TK_SIDES]; // The mean of the runs, in each profile's own unit.
	// In percent of the total: the difference of the shares or, if absolute, of the costs as a
	// share of the total before.
	double percent;
	double noise; // The largest `percent`, of either sign, that chance would explain.
	bool significant;
};

struct tk_change tk_judge_change(const struct tk_comparison *comparison, struct tk_family family,
				 const struct tk_estimate parts[TK_SIDES]);
