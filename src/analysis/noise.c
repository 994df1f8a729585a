// Tells a real change of cost from noise: a z-test for the variance that sampling explains and a
// t-test for what the runs show beyond it, with a weighted Bonferroni correction.
#include "analysis/noise.h"

#include <math.h>

// How often chance alone may mark any member of a family.
#define FALSE_ALARMS 0.02

// The z that a normal variable exceeds, in either direction, with this chance. Newton's method.
static double deviations_for(double chance)
{
	double z = sqrt(-2 * log(chance));
	for (int step = 0; step < 4; step++) {
		double tail = erfc(z * M_SQRT1_2);
		z += log(tail / chance) * tail / (M_2_SQRTPI * M_SQRT1_2 * exp(-z * z / 2));
	}
	return z;
}

// The value of Student's t that is as rare as `z`, by Wallace's approximation.
static double student_t_for(double z, double freedom)
{
	double scaled = z * (8 * freedom + 3) / (8 * freedom + 1);
	return sqrt(freedom * expm1(scaled * scaled / freedom));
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

// The next two functions give the variance that sampling adds to a difference. Each takes the
// larger of two estimates. The sum of the sides' own variances is too small where a short profile
// missed a cost by chance. The pooled one, which assumes that nothing changed, is too small for one
// heavy sample among many light ones.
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

static double scale_to_mean(const struct tk_comparison *comparison, enum tk_side side)
{
	return comparison->scale[side] / comparison->runs[side];
}

static double variance_of_costs(const struct tk_comparison *comparison,
				const struct tk_estimate parts[TK_SIDES])
{
	double own = 0, hits = 0, rates = 0, weights = 0;
	for (int side = 0; side < TK_SIDES; side++) {
		struct tk_estimate whole = comparison->whole[side];
		double scale = scale_to_mean(comparison, side);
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

// The assumption counts as one run among a side's, so it fades as they grow in number.
static double assumed_variance(const struct tk_comparison *comparison,
			       const struct tk_estimate parts[TK_SIDES])
{
	double cost = INFINITY, weight = 0;
	for (int side = 0; side < TK_SIDES; side++) {
		cost = fmin(cost, fabs(parts[side].cost) * scale_to_mean(comparison, side));
		weight += pow(comparison->runs[side], -2);
	}
	return weight * pow(comparison->assumed_spread * cost, 2);
}

// How far one run lies from the mean of its side: in the common unit, or as a share.
static double deviation_of_run(const struct tk_comparison *comparison, enum tk_side side,
			       struct tk_estimate part, uint32_t run)
{
	struct tk_estimate whole = comparison->whole[side];
	double runs = comparison->runs[side];
	if (comparison->absolute)
		return (part.runs[run] - part.cost / runs) * comparison->scale[side];
	if (!whole.cost)
		return 0;
	return (part.runs[run] - share_of(part, whole) * whole.runs[run]) / (whole.cost / runs);
}

static uint32_t degrees_of_freedom(const struct tk_comparison *comparison)
{
	return comparison->runs[TK_BEFORE] + comparison->runs[TK_AFTER] - TK_SIDES;
}

// The variance of the difference as the runs show it. The two sides are pooled, so a side with one
// run is taken to vary as the other does.
static double variance_between_runs(const struct tk_comparison *comparison,
				    const struct tk_estimate parts[TK_SIDES])
{
	double squares = 0, reciprocals = 0;
	for (int side = 0; side < TK_SIDES; side++) {
		for (uint32_t run = 0; parts[side].runs && run < comparison->runs[side]; run++)
			squares += pow(deviation_of_run(comparison, side, parts[side], run), 2);
		reciprocals += 1.0 / comparison->runs[side];
	}
	return squares ? squares / degrees_of_freedom(comparison) * reciprocals : 0;
}

struct tk_change tk_judge_change(const struct tk_comparison *comparison, struct tk_family family,
				 const struct tk_estimate parts[TK_SIDES])
{
	const struct tk_estimate *whole = comparison->whole;
	double before = share_of(parts[TK_BEFORE], whole[TK_BEFORE]);
	double after = share_of(parts[TK_AFTER], whole[TK_AFTER]);
	double difference = after - before, base = 1, sampling;
	if (comparison->absolute) {
		enum tk_side side = whole[TK_BEFORE].cost ? TK_BEFORE : TK_AFTER;
		if (whole[side].cost)
			base = fabs(whole[side].cost) * scale_to_mean(comparison, side);
		difference = (parts[TK_AFTER].cost * scale_to_mean(comparison, TK_AFTER) -
			      parts[TK_BEFORE].cost * scale_to_mean(comparison, TK_BEFORE)) /
			     base;
		sampling =
			variance_of_costs(comparison, parts) + assumed_variance(comparison, parts);
	} else {
		sampling = variance_of_shares(comparison, parts);
	}
	double z = deviations_for(allowance(family, fabs(before + after) / 2));
	double excess = variance_between_runs(comparison, parts) - sampling;
	double noise = z * sqrt(sampling) / base;
	if (excess > 0)
		noise = hypot(noise, student_t_for(z, degrees_of_freedom(comparison)) *
					     sqrt(excess) / base);
	// Sums that are equal but were added in another order differ by about this much.
	const double rounding = 1e-12;
	difference = fabs(difference) > rounding ? difference : 0;
	return (struct tk_change){.cost = {parts[TK_BEFORE].cost / comparison->runs[TK_BEFORE],
					   parts[TK_AFTER].cost / comparison->runs[TK_AFTER]},
				  .percent = 100 * difference,
				  .noise = 100 * noise,
				  .significant = fabs(difference) > noise};
}
