// Tells a real change of cost from sampling noise: a z-test, with a weighted Bonferroni correction.
#include "analysis/noise.h"

#include <math.h>

// How often chance alone may mark any member of a family.
#define FALSE_ALARMS 0.02

// How many standard deviations chance exceeds that rarely, in either direction. Newton's method.
static double deviations_for(double chance)
{
	double z = sqrt(-2 * log(chance));
	for (int step = 0; step < 4; step++) {
		double tail = erfc(z * M_SQRT1_2);
		z += log(tail / chance) * tail / (M_2_SQRTPI * M_SQRT1_2 * exp(-z * z / 2));
	}
	return z;
}

static double share_of(struct tk_estimate part, struct tk_estimate whole)
{
	return whole.cost ? part.cost / fabs(whole.cost) : 0;
}

// Half of the allowance is spread evenly. Half goes by share, since heavy functions are both the
// noisiest and those that matter.
static double allowance(struct tk_family family, double share)
{
	double by_share = family.shares > 0 ? fmin(share / family.shares, 1) : 0;
	return FALSE_ALARMS * (1 / fmax(family.members, 1) + by_share) / 2;
}

// Each of these two takes the larger of two estimates. The sides' own is 0 for a cost that a short
// profile merely missed; the pooled one is too small for one heavy sample among many light ones.
static double variance_of_shares(const struct tk_comparison *comparison,
				 const struct tk_estimate parts[TK_SIDES])
{
	double own = 0, samples = 0, hits = 0, reciprocals = 0;
	for (int side = 0; side < TK_SIDES; side++) {
		struct tk_estimate whole = comparison->whole[side], part = parts[side];
		if (!whole.cost)
			return 1;
		double share = share_of(part, whole), square = whole.cost * whole.cost;
		own += ((1 - share) * (1 - share) * part.variance +
			share * share * (whole.variance - part.variance)) /
		       square;
		samples += square / whole.variance;
		hits += square / whole.variance * share;
		reciprocals += whole.variance / square;
	}
	return fmax(fmax(own, 0), hits / samples * (1 - hits / samples) * reciprocals);
}

static double variance_of_costs(const struct tk_comparison *comparison,
				const struct tk_estimate parts[TK_SIDES])
{
	double own = 0, hits = 0, rates = 0, weights = 0;
	for (int side = 0; side < TK_SIDES; side++) {
		struct tk_estimate whole = comparison->whole[side];
		double scale = comparison->scale[side];
		own += parts[side].variance * scale * scale;
		if (!whole.cost)
			continue;
		double weight = scale * whole.variance / fabs(whole.cost); // Of a usual sample.
		hits += scale * fabs(parts[side].cost) / weight;
		rates += 1 / weight;
		weights += weight;
	}
	return fmax(own, rates ? hits / rates * weights : 0);
}

struct tk_change tk_judge_change(const struct tk_comparison *comparison, struct tk_family family,
				 const struct tk_estimate parts[TK_SIDES])
{
	const struct tk_estimate *whole = comparison->whole;
	const double *scale = comparison->scale;
	double before = share_of(parts[TK_BEFORE], whole[TK_BEFORE]);
	double after = share_of(parts[TK_AFTER], whole[TK_AFTER]);
	double difference = after - before, deviation;
	if (comparison->absolute) {
		enum tk_side side = whole[TK_BEFORE].cost ? TK_BEFORE : TK_AFTER;
		double base = whole[side].cost ? fabs(whole[side].cost) * scale[side] : 1;
		difference = (parts[TK_AFTER].cost * scale[TK_AFTER] -
			      parts[TK_BEFORE].cost * scale[TK_BEFORE]) /
			     base;
		deviation = sqrt(variance_of_costs(comparison, parts)) / base;
	} else {
		deviation = sqrt(variance_of_shares(comparison, parts));
	}
	double noise = deviation * deviations_for(allowance(family, fabs(before + after) / 2));
	// Sums that are equal but were added in another order differ by about this much.
	const double rounding = 1e-12;
	difference = fabs(difference) > rounding ? difference : 0;
	return (struct tk_change){.cost = {parts[TK_BEFORE].cost, parts[TK_AFTER].cost},
				  .percent = 100 * difference,
				  .noise = 100 * noise,
				  .significant = fabs(difference) > noise};
}
