// Finds the functions of the program's own that take a large part of the running time.
#include "analysis/findings/survey.h"

enum {
	MOST_FINDINGS = 2,
	// For a value that is not a time.
	LEAST_AMOUNT = 20,
};

static const double LEAST_SHARE = 0.2;
// A program that mostly waits gains nothing from faster code.
static const double LEAST_SHARE_OF_ELAPSED = 0.05;
// Every program has hot code, so it ranks below a fault that costs as much.
static const double WEIGHT = 0.4;

struct cost {
	double self;
	double with_platform;
};

static uint32_t hottest(const struct cost *costs, size_t count)
{
	uint32_t best = TK_NONE;
	for (uint32_t id = 0; id < count; id++)
		if (costs[id].with_platform > (best == TK_NONE ? 0 : costs[best].with_platform))
			best = id;
	return best;
}

static bool report(struct tk_survey *survey, uint32_t function, struct cost cost)
{
	double whole = survey->findings->running->percent_base;
	double ns = cost.with_platform * survey->ns_per_unit, share = cost.with_platform / whole;
	bool is_noticeable =
		survey->ns_per_unit ? ns >= TK_NOTICEABLE_NS : cost.with_platform >= LEAST_AMOUNT;
	if (share < LEAST_SHARE || !is_noticeable ||
	    tk_share_of_elapsed(survey, ns) < LEAST_SHARE_OF_ELAPSED)
		return false;
	double score = WEIGHT * share * tk_share_of_elapsed(survey, survey->ns[TK_RUNNING]);
	struct tk_finding *finding = tk_add_finding(survey, TK_FINDING_HOT_CODE, "tree", score);
	finding->amount = cost.with_platform;
	finding->whole = whole;
	finding->function = function;
	finding->hot_code.self = cost.self;
	tk_add_transform(survey, finding, TK_INNERMOST, function);
	const struct tk_result *result = survey->findings->running;
	tk_leaves leaves = {0};
	for (size_t i = 0; i < result->leaf_count; i++)
		if (tk_own_function(survey, result->leaves[i].row) == function)
			TK_PUSH(leaves, result->leaves[i]);
	tk_add_callers(survey, finding, leaves);
	return true;
}

void tk_check_hot_code(struct tk_survey *survey)
{
	struct tk_findings *findings = survey->findings;
	const struct tk_result *result = findings->running;
	size_t count = survey->profile->funcs.rows.count;
	TK_AUTO(free) struct cost *costs = TK_NEW(struct cost, count);
	double own = 0;
	for (size_t i = 0; i < result->leaf_count; i++) {
		struct tk_leaf leaf = result->leaves[i];
		uint32_t row = survey->own_rows[leaf.row];
		if (row == TK_NONE)
			continue;
		struct cost *cost = &costs[survey->rows->function[row]];
		cost->with_platform += leaf.weight;
		cost->self += row == leaf.row ? leaf.weight : 0;
		own += leaf.weight;
	}
	findings->own = own;
	uint32_t function = findings->hottest = hottest(costs, count);
	if (function != TK_NONE)
		findings->hottest_amount = costs[function].with_platform;
	for (int i = 0;
	     i < MOST_FINDINGS && function != TK_NONE && report(survey, function, costs[function]);
	     i++) {
		costs[function].with_platform = 0;
		function = hottest(costs, count);
	}
}
