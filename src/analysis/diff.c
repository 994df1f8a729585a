// Compares two profiles, or two sets of runs, function by function.
#include <math.h>

#include "analysis/diff_internal.h"
#include "analysis/run.h"

// The same work takes more or less time from run to run, with the clock speed and with what shares
// the core and the caches. Shares are spared most of this.
#define USUAL_SPREAD 0.04

// For each transform of a query, the error for naming something that the profile lacks, or NULL.
typedef TK_ARRAY(struct tokay_error *) absence_list;

static void tk_auto_absences(absence_list *absences)
{
	for (size_t i = 0; i < absences->count; i++)
		tk_error_destroy(absences->items[i]);
	free(absences->items);
}

static absence_list no_absences(const struct tk_query *query)
{
	size_t count = query->transforms.count;
	return (absence_list){TK_NEW(struct tokay_error *, count), count, count};
}

static bool is_absent(const struct tk_query *query, struct tokay_error *const *absences,
		      const struct tk_transform *wanted)
{
	for (size_t i = 0; i < query->transforms.count; i++) {
		const struct tk_transform *step = &query->transforms.items[i];
		if (!absences[i] && step->kind == wanted->kind &&
		    !strcmp(step->argument, wanted->argument))
			return false;
	}
	return true;
}

static struct tokay_error *add_result(struct tk_diff_side *side, struct tk_analysis *analysis,
				      enum tk_measure measure, absence_list *absences)
{
	struct tk_result *result;
	struct tk_run_options options = {.measure = measure, .absences = absences->items};
	TK_TRY(tk_analysis_run_with(analysis, &side->query, options, &result));
	TK_PUSH(side->results, result);
	return NULL;
}

static struct tokay_error *run_side(struct tk_diff_side *side, const struct tk_runs *runs,
				    absence_list *absences)
{
	TK_TRY(add_result(side, runs->all, TK_MEASURE_WEIGHT, absences));
	TK_TRY(add_result(side, runs->all, TK_MEASURE_VARIANCE, absences));
	TK_AUTO(absences) absence_list in_some_run = no_absences(&side->query);
	for (size_t run = 0; run < runs->each.count; run++)
		TK_TRY(add_result(side, runs->each.items[run], TK_MEASURE_WEIGHT, &in_some_run));
	return NULL;
}

// It is an error only if both sides lack what a transform names.
static struct tokay_error *run_queries(struct tk_diff *diff, const struct tk_runs runs[TK_SIDES])
{
	TK_AUTO(absences) absence_list before = no_absences(&diff->sides[TK_BEFORE].query);
	TK_AUTO(absences) absence_list after = no_absences(&diff->sides[TK_AFTER].query);
	struct tokay_error **absences[TK_SIDES] = {before.items, after.items};
	TK_TRY(run_side(&diff->sides[TK_BEFORE], &runs[TK_BEFORE], &before));
	TK_TRY(run_side(&diff->sides[TK_AFTER], &runs[TK_AFTER], &after));
	for (int side = TK_SIDES; side--;) {
		const struct tk_query *query = &diff->sides[side].query;
		for (size_t i = 0; i < query->transforms.count; i++) {
			const struct tk_transform *step = &query->transforms.items[i];
			if (absences[side][i] &&
			    is_absent(&diff->sides[!side].query, absences[!side], step))
				return tk_error_within(TK_TAKE(absences[side][i]), "--%s",
						       tk_query_table[step->kind].name);
		}
	}
	return NULL;
}

struct tk_result *tk_diff_run_in_states(const struct tk_diff *diff, enum tk_side side,
					uint32_t states)
{
	struct tk_query query = diff->sides[side].query;
	query.states = states;
	TK_AUTO(absences) absence_list absences = no_absences(&query);
	struct tk_result *result = NULL;
	// The query has run on this profile before, and no choice of states can make it fail.
	if (tk_analysis_run_with(diff->sides[side].analysis, &query,
				 (struct tk_run_options){.absences = absences.items}, &result))
		abort();
	return result;
}

static void warn(struct tk_diff *diff, char *text)
{
	TK_PUSH(diff->sides[TK_AFTER].results.items[TK_DIFF_COST]->selection->warnings, text);
}

static struct tokay_error *choose_scales(struct tk_diff *diff)
{
	struct tk_comparison *comparison = &diff->comparison;
	const char *units[TK_SIDES];
	bool timed = true;
	for (int side = 0; side < TK_SIDES; side++) {
		const struct tk_selection *selection = tk_diff_result(diff, side)->selection;
		const struct tk_profile *profile = selection->profile;
		units[side] = tk_string(profile, profile->values.items[selection->value].unit);
		comparison->scale[side] = tk_selection_ns_per_unit(selection);
		timed &= comparison->scale[side] > 0;
	}
	if (timed && comparison->absolute)
		comparison->assumed_spread = USUAL_SPREAD;
	if (timed)
		return NULL;
	comparison->scale[TK_BEFORE] = comparison->scale[TK_AFTER] = 1;
	if (!strcmp(units[TK_BEFORE], units[TK_AFTER]))
		return NULL;
	if (comparison->absolute)
		return tk_error_usage("--absolute: one profile counts %s, and the other %s",
				      units[TK_BEFORE], units[TK_AFTER]);
	warn(diff, tk_format("one profile counts %s, and the other %s", units[TK_BEFORE],
			     units[TK_AFTER]));
	return NULL;
}

struct tokay_error *tk_diff_create_over_runs(const struct tk_runs runs[TK_SIDES],
					     const struct tk_query *const queries[TK_SIDES],
					     bool absolute, struct tk_diff **out)
{
	TK_AUTO(diff) struct tk_diff *diff = TK_NEW(struct tk_diff, 1);
	diff->comparison.absolute = absolute;
	for (int side = 0; side < TK_SIDES; side++) {
		diff->sides[side] =
			(struct tk_diff_side){runs[side].all, tk_query_copy(queries[side])};
		diff->comparison.runs[side] = (uint32_t)TK_MAX(runs[side].each.count, (size_t)1);
	}
	TK_TRY(run_queries(diff, runs));
	struct tk_result *costs[TK_SIDES];
	for (int side = 0; side < TK_SIDES; side++) {
		struct tk_result **results = diff->sides[side].results.items;
		costs[side] = results[TK_DIFF_COST];
		for (uint32_t measure = 0; measure < diff->sides[side].results.count; measure++)
			tk_diff_add(diff, &diff->arena, (struct tk_diff_source){side, measure},
				    results[measure]->total, diff->comparison.whole);
	}
	TK_TRY(choose_scales(diff));
	diff->matching = tk_matching_make(costs);
	if (diff->matching.lumped)
		warn(diff, tk_strdup("functions without symbols whose addresses differ between the "
				     "profiles are compared as one, named for their library"));
	*out = TK_TAKE(diff);
	return NULL;
}

struct tokay_error *tk_diff_create(struct tk_analysis *const analyses[TK_SIDES],
				   const struct tk_query *const queries[TK_SIDES], bool absolute,
				   struct tk_diff **out)
{
	const struct tk_runs runs[] = {{analyses[TK_BEFORE]}, {analyses[TK_AFTER]}};
	return tk_diff_create_over_runs(runs, queries, absolute, out);
}

void tk_diff_destroy(struct tk_diff *diff)
{
	if (!diff)
		return;
	tk_diff_tree_destroy(diff->tree);
	for (struct tk_diff_side *side = diff->sides; side < diff->sides + TK_SIDES; side++) {
		for (size_t measure = 0; measure < side->results.count; measure++)
			tk_result_destroy(side->results.items[measure]);
		free(side->results.items);
		tk_query_release(&side->query);
	}
	tk_matching_release(&diff->matching);
	tk_arena_release(&diff->arena);
	free(diff);
}

const struct tk_result *tk_diff_result(const struct tk_diff *diff, enum tk_side side)
{
	return diff->sides[side].results.items[TK_DIFF_COST];
}

const struct tk_comparison *tk_diff_comparison(const struct tk_diff *diff)
{
	return &diff->comparison;
}

struct tk_function tk_diff_function(const struct tk_diff *diff, uint32_t function)
{
	enum tk_side side = tk_matching_origin(&diff->matching, &function);
	return tk_function(diff->matching.profiles[side], function);
}

void tk_diff_add(const struct tk_diff *diff, struct tk_arena *arena, struct tk_diff_source source,
		 double amount, struct tk_estimate estimates[TK_SIDES])
{
	struct tk_estimate *estimate = &estimates[source.side];
	if (source.measure == TK_DIFF_COST) {
		estimate->cost += amount;
	} else if (source.measure == TK_DIFF_VARIANCE) {
		estimate->variance += amount;
	} else if (amount) {
		if (!estimate->runs)
			estimate->runs = tk_arena_alloc(arena, diff->comparison.runs[source.side] *
								       sizeof *estimate->runs);
		estimate->runs[source.measure - TK_DIFF_FIRST_RUN] += amount;
	}
}

void tk_diff_add_cost(const struct tk_diff *diff, struct tk_arena *arena,
		      struct tk_diff_source source, struct tk_cost cost, struct tk_diff_sums *sums)
{
	tk_diff_add(diff, arena, source, cost.self, sums->self);
	tk_diff_add(diff, arena, source, cost.total, sums->total);
	if (source.measure == TK_DIFF_COST && (!sums->profile || source.side == TK_AFTER)) {
		sums->profile = diff->matching.profiles[source.side];
		sums->category = cost.category;
	}
}

static void count_as_noise(struct tk_change *change)
{
	change->noise = fmax(change->noise, fabs(change->percent));
	change->significant = false;
}

struct tk_diff_entry tk_diff_judge(const struct tk_diff *diff, uint32_t function,
				   const struct tk_diff_sums *sums, struct tk_family selves,
				   struct tk_family totals)
{
	const struct tk_profile *profile = sums->profile;
	const struct tk_category *category = &profile->categories.items[sums->category];
	struct tk_diff_entry entry = {
		.function = function,
		.category = tk_string(profile, category->name),
		.color = tk_string(profile, category->color),
		.platform = category->platform,
		.self = tk_judge_change(&diff->comparison, selves, sums->self),
		.total = tk_judge_change(&diff->comparison, totals, sums->total),
	};
	// How much time the recorder fails to sample follows the machine's load, not the program.
	if (function != TK_NONE &&
	    !strcmp(tk_diff_function(diff, function).name, TK_UNSAMPLED_NAME)) {
		count_as_noise(&entry.self);
		count_as_noise(&entry.total);
	}
	return entry;
}

double tk_diff_mean_share(const struct tk_diff *diff, enum tk_side side, double cost)
{
	double whole = diff->comparison.whole[side].cost;
	return whole ? fabs(cost / whole) / TK_SIDES : 0;
}

struct ranked {
	struct tk_change change;
	const char *name;
	struct tk_diff_entry entry;
};

int tk_compare_changes(const struct tk_change *x, const struct tk_change *y)
{
	if (fabs(x->percent) != fabs(y->percent))
		return fabs(x->percent) > fabs(y->percent) ? -1 : 1;
	return (x->cost[TK_AFTER] < y->cost[TK_AFTER]) - (x->cost[TK_AFTER] > y->cost[TK_AFTER]);
}

static int compare_ranks(const void *a, const void *b)
{
	const struct ranked *x = a, *y = b;
	int order = y->change.significant - x->change.significant;
	order = order ? order : tk_compare_changes(&x->change, &y->change);
	order = order ? order : strcmp(x->name, y->name);
	return order ? order : x->entry.function < y->entry.function ? -1 : 1;
}

tk_diff_entries tk_diff_functions_by(struct tk_diff *diff, enum tk_cost_order order)
{
	uint32_t functions = diff->matching.count;
	TK_AUTO(free) struct tk_diff_sums *sums = TK_NEW(struct tk_diff_sums, functions);
	TK_AUTO(arena) struct tk_arena arena = {0};
	struct tk_family selves = {.shares = 1}, totals = {0};
	for (int side = 0; side < TK_SIDES; side++) {
		for (uint32_t measure = 0; measure < diff->sides[side].results.count; measure++) {
			tk_costs costs =
				tk_result_costs_as(diff->sides[side].results.items[measure],
						   diff->matching.common[side], functions);
			for (size_t i = 0; i < costs.count; i++)
				tk_diff_add_cost(diff, &arena,
						 (struct tk_diff_source){side, measure},
						 costs.items[i], &sums[costs.items[i].function]);
			free(costs.items);
		}
	}
	for (uint32_t id = 0; id < functions; id++) {
		totals.members += !!sums[id].profile;
		selves.members += sums[id].self[TK_BEFORE].cost || sums[id].self[TK_AFTER].cost;
		for (int side = 0; side < TK_SIDES; side++)
			totals.shares += tk_diff_mean_share(diff, side, sums[id].total[side].cost);
	}

	TK_AUTO(free) struct ranked *ranks = TK_NEW(struct ranked, (size_t)totals.members);
	size_t count = 0;
	for (uint32_t id = 0; id < functions; id++) {
		if (!sums[id].profile)
			continue;
		struct tk_diff_entry entry = tk_diff_judge(diff, id, &sums[id], selves, totals);
		ranks[count++] = (struct ranked){order == TK_ORDER_SELF ? entry.self : entry.total,
						 tk_diff_function(diff, id).name, entry};
	}
	qsort(ranks, count, sizeof *ranks, compare_ranks);
	tk_diff_entries entries = {0};
	for (size_t i = 0; i < count; i++)
		TK_PUSH(entries, ranks[i].entry);
	return entries;
}

tk_diff_entries tk_diff_functions(struct tk_diff *diff)
{
	return tk_diff_functions_by(diff, TK_ORDER_SELF);
}
