// Decides whether a diff shows a regression, and which function is to blame.
#include "analysis/gate.h"

#include <math.h>

#include "analysis/blame.h"
#include "analysis/elapsed.h"

// The run's total and its elapsed time share one allowance for false alarms.
static const struct tk_family whole_run = {2, 2};

// A total spans whole phases of a run, whose lengths vary by more than sampling explains. Where the
// noise makes no allowance for that, a total has to clear it by a third.
static bool total_rose(const struct tk_diff *diff, const struct tk_change *change, double limit)
{
	const struct tk_comparison *comparison = &diff->comparison;
	bool allowed_for = comparison->assumed_spread || comparison->runs[TK_BEFORE] > 1 ||
			   comparison->runs[TK_AFTER] > 1;
	return change->percent > fmax(limit, change->noise * (allowed_for ? 1 : 4.0 / 3));
}

struct elapsed_sums {
	struct tk_estimate elapsed[TK_SIDES];
	struct tk_estimate asleep[TK_SIDES];
	double clock_ns[TK_SIDES];
	bool parallel;
	struct tk_arena arena;
};

// As for a wait, each sampling interval of a time counts as one observation.
static void add_run_time(const struct tk_diff *diff, struct elapsed_sums *sums,
			 struct tk_diff_source run, double ns, struct tk_estimate *estimates)
{
	double interval_ns = (double)tk_diff_result(diff, run.side)->profile->interval_ns;
	estimates[run.side].cost += ns;
	estimates[run.side].variance += ns * (interval_ns ? interval_ns : 1e6);
	if (run.measure >= TK_DIFF_FIRST_RUN)
		tk_diff_add(diff, &sums->arena, run, ns, estimates);
}

// False if the side has no elapsed time to judge.
static bool sum_elapsed(const struct tk_diff *diff, enum tk_side side, struct elapsed_sums *sums)
{
	const struct tk_diff_side *own = &diff->sides[side];
	if (own->query.states || own->query.value)
		return false;
	uint32_t runs = diff->comparison.runs[side];
	uint32_t first = runs > 1 ? TK_DIFF_FIRST_RUN : TK_DIFF_COST;
	for (uint32_t measure = first; measure < first + runs; measure++) {
		struct tk_elapsed run = tk_result_elapsed(own->results.items[measure]);
		if (!run.clock_ns)
			return false;
		struct tk_diff_source source = {side, measure};
		add_run_time(diff, sums, source, run.uncontended_ns, sums->elapsed);
		add_run_time(diff, sums, source, run.asleep_ns, sums->asleep);
		sums->clock_ns[side] += run.clock_ns / runs;
		sums->parallel |= run.parallel;
	}
	return true;
}

static double rise_of(const double amounts[TK_SIDES])
{
	return amounts[TK_AFTER] - amounts[TK_BEFORE];
}

static void add_noise(struct tk_change *change, double percent)
{
	change->noise = hypot(change->noise, percent);
	change->significant = fabs(change->percent) > change->noise;
}

static void judge_elapsed(const struct tk_diff *diff, const struct elapsed_sums *sums,
			  struct tk_run_change *out)
{
	// A cold file cache or a slow start costs this much, however short the run is.
	const double stray_wait_ns = 30e6;
	struct tk_comparison comparison = diff->comparison;
	for (int side = 0; side < TK_SIDES; side++) {
		comparison.scale[side] = 1;
		comparison.whole[side] = sums->elapsed[side];
		out->clock_ns[side] = sums->clock_ns[side];
	}
	out->has_elapsed = true;
	out->elapsed = tk_judge_change(&comparison, whole_run, sums->elapsed);
	out->asleep = tk_judge_change(&comparison, whole_run, sums->asleep);
	double stray_percent = 100 * stray_wait_ns / fmax(out->elapsed.cost[TK_BEFORE], 1);
	add_noise(&out->elapsed, stray_percent);
	add_noise(&out->asleep, stray_percent);
	// Threads also keep each other from the CPUs. With fewer of them a run loses that wait and
	// takes no longer, so here the clock has to agree.
	if (sums->parallel && out->elapsed.significant)
		out->elapsed.significant =
			rise_of(out->clock_ns) / rise_of(out->elapsed.cost) >= 0.5;
}

struct tk_run_change tk_diff_run_change(const struct tk_diff *diff)
{
	struct tk_run_change change = {
		.total = tk_judge_change(&diff->comparison, whole_run, diff->comparison.whole)};
	struct elapsed_sums sums = {0};
	if (sum_elapsed(diff, TK_BEFORE, &sums) && sum_elapsed(diff, TK_AFTER, &sums))
		judge_elapsed(diff, &sums, &change);
	tk_arena_release(&sums.arena);
	return change;
}

static bool is_code(const struct tk_diff *diff, uint32_t function)
{
	return !(tk_diff_function(diff, function).flags & TK_FUNC_SYNTHETIC);
}

const struct tk_diff_entry *tk_diff_risen_subtree(const struct tk_diff *diff,
						  const tk_diff_entries *functions,
						  double limit_percent)
{
	TK_ARRAY(const struct tk_diff_entry *) risen = {0};
	double most = 0;
	for (size_t i = 0; i < functions->count; i++) {
		const struct tk_diff_entry *entry = &functions->items[i];
		if (entry->platform || !entry->total.cost[TK_BEFORE] ||
		    !total_rose(diff, &entry->total, limit_percent) ||
		    !is_code(diff, entry->function))
			continue;
		TK_PUSH(risen, entry);
		most = fmax(most, entry->total.percent);
	}
	// Every caller of the function that rose has risen as much, and has a larger total.
	const struct tk_diff_entry *innermost = NULL;
	for (size_t i = 0; i < risen.count; i++)
		if (risen.items[i]->total.percent >= most * 2 / 3 &&
		    (!innermost ||
		     risen.items[i]->total.cost[TK_AFTER] < innermost->total.cost[TK_AFTER]))
			innermost = risen.items[i];
	free(risen.items);
	return innermost;
}

struct gate {
	const struct tk_diff *diff;
	const tk_diff_entries *functions;
	double limit;
	struct tk_blame blame;
	struct tk_family family; // Of the charges.
	// The charges that changed beyond noise, and the others, each summed.
	struct tk_estimate changed[TK_SIDES];
	struct tk_estimate steady[TK_SIDES];
	uint32_t worst; // The charge with the largest significant rise, or TK_NONE.
	struct tk_change worst_change;
};

static void add_charge(struct gate *gate, const struct tk_charge *charge,
		       struct tk_estimate sums[TK_SIDES])
{
	for (int side = 0; side < TK_SIDES; side++) {
		const struct tk_estimate *cost = &charge->cost[side];
		sums[side].cost += cost->cost;
		sums[side].variance += cost->variance;
		for (uint32_t run = 0; cost->runs && run < gate->diff->comparison.runs[side]; run++)
			tk_diff_add(gate->diff, &gate->blame.arena,
				    (struct tk_diff_source){side, TK_DIFF_FIRST_RUN + run},
				    cost->runs[run], sums);
	}
}

static bool has_cost(const struct tk_charge *charge)
{
	return charge->cost[TK_BEFORE].cost || charge->cost[TK_AFTER].cost;
}

static void judge_charges(struct gate *gate)
{
	const struct tk_blame *blame = &gate->blame;
	for (uint32_t i = 0; i < blame->count; i++)
		gate->family.members += has_cost(&blame->charges[i]);
	for (uint32_t i = 0; i < blame->count; i++) {
		const struct tk_charge *charge = &blame->charges[i];
		if (!has_cost(charge))
			continue;
		struct tk_change change =
			tk_judge_change(&gate->diff->comparison, gate->family, charge->cost);
		add_charge(gate, charge, change.significant ? gate->changed : gate->steady);
		if (change.significant && change.percent > gate->worst_change.percent &&
		    tk_blame_culprit(blame, i) != TK_NONE) {
			gate->worst = i;
			gate->worst_change = change;
		}
	}
}

static struct tk_regression blamed_on(const struct gate *gate, enum tk_regression_kind kind,
				      double percent, uint32_t charge)
{
	return (struct tk_regression){kind, percent, tk_blame_culprit(&gate->blame, charge),
				      TK_NONE};
}

static const struct tk_regression no_regression = {TK_NO_REGRESSION, 0, TK_NONE, TK_NONE};

static struct tk_regression find_risen_subtree(const struct gate *gate)
{
	const struct tk_diff_entry *entry =
		tk_diff_risen_subtree(gate->diff, gate->functions, gate->limit);
	if (!entry)
		return no_regression;
	return (struct tk_regression){TK_SUBTREE_ROSE, entry->total.percent, entry->function,
				      TK_NONE};
}

// Platform code such as malloc can rise by a little under each of many callers.
static struct tk_regression find_risen_platform(const struct gate *gate)
{
	struct tk_regression worst = no_regression;
	for (size_t i = 0; i < gate->functions->count; i++) {
		const struct tk_diff_entry *entry = &gate->functions->items[i];
		if (entry->platform && gate->blame.on_both_sides[entry->function] &&
		    entry->self.significant &&
		    entry->self.percent > fmax(gate->limit, worst.percent))
			worst = (struct tk_regression){TK_SELF_ROSE, entry->self.percent,
						       entry->function, TK_NONE};
	}
	return worst;
}

// NULL for the charge that is no function's.
static const struct tk_diff_entry *entry_of(const struct gate *gate, uint32_t charge)
{
	for (size_t i = 0; i < gate->functions->count; i++)
		if (gate->functions->items[i].function == charge)
			return &gate->functions->items[i];
	return NULL;
}

// Whether a function's share rose only because it took over work from functions below it, as when
// they are inlined into it. New work would have made the shares of all other functions smaller.
static bool share_only_moved(const struct gate *gate)
{
	const struct tk_diff_entry *entry = entry_of(gate, gate->worst);
	if (entry && entry->total.significant && entry->total.percent > 0)
		return false;
	const struct tk_comparison *comparison = &gate->diff->comparison;
	double whole = comparison->whole[TK_BEFORE].cost;
	double rest = whole - gate->blame.charges[gate->worst].cost[TK_BEFORE].cost;
	double fall_if_new = gate->worst_change.percent * gate->steady[TK_BEFORE].cost / rest;
	struct tk_change steady = tk_judge_change(comparison, whole_run, gate->steady);
	double unfallen = steady.percent + fall_if_new;
	return unfallen > fmax(steady.noise, fall_if_new / 2);
}

// A helper that many functions call says little by itself. The caller that has its rise has a
// smaller total than the helper, and is the better one to name.
static struct tk_regression blame_worst_charge(const struct gate *gate)
{
	struct tk_regression found =
		blamed_on(gate, TK_SELF_ROSE, gate->worst_change.percent, gate->worst);
	const struct tk_diff_entry *caller = tk_diff_risen_subtree(
		gate->diff, gate->functions, fmax(gate->limit, found.percent * 2 / 3));
	if (caller && found.function == gate->worst && caller->function != gate->worst &&
	    !caller->self.significant &&
	    caller->total.cost[TK_AFTER] < entry_of(gate, gate->worst)->total.cost[TK_AFTER])
		return (struct tk_regression){TK_SUBTREE_ROSE, caller->total.percent,
					      caller->function, TK_NONE};
	return found;
}

static struct tk_regression judge_shares(const struct gate *gate)
{
	if (gate->worst_change.percent > gate->limit && !share_only_moved(gate))
		return blame_worst_charge(gate);
	struct tk_regression subtree = find_risen_subtree(gate);
	return subtree.kind ? subtree : find_risen_platform(gate);
}

// Whether the total's own noise can hide a rise that inlining does not explain, since the function
// has risen together with what it calls.
static bool may_hide_in_total(const struct gate *gate, const struct tk_change *total,
			      const struct tk_change *net)
{
	const struct tk_diff_entry *entry = entry_of(gate, gate->worst);
	return entry && entry->total.significant && entry->total.percent >= net->percent / 2 &&
	       total->percent + total->noise >= net->percent;
}

// A function's rise counts only if the run's total shows at least half of it. Otherwise the cost
// has moved there from elsewhere.
static struct tk_regression judge_costs(const struct gate *gate, const struct tk_change *total)
{
	struct tk_change net = tk_judge_change(&gate->diff->comparison, whole_run, gate->changed);
	if (gate->worst_change.percent > gate->limit && net.significant &&
	    net.percent > gate->limit &&
	    (total->percent >= net.percent / 2 || may_hide_in_total(gate, total, &net)))
		return blame_worst_charge(gate);

	struct tk_regression found = find_risen_subtree(gate);
	if (found.kind && total->percent >= found.percent / 2 &&
	    (net.percent >= 0 || total->percent > gate->limit))
		return found;
	if (total_rose(gate->diff, total, gate->limit))
		return blamed_on(gate, TK_RUN_COST_ROSE, total->percent,
				 tk_blame_largest_rise(&gate->blame));
	found = find_risen_platform(gate);
	return total->percent >= found.percent / 2 && net.percent >= 0 ? found : no_regression;
}

// When one thread takes longer, those that join it and those without work wait longer too. So the
// other waits and the CPU time are asked first to explain the rise.
static struct tk_regression blame_elapsed(const struct gate *gate, const struct tk_change *elapsed)
{
	static const struct {
		enum tk_state state;
		bool with_joins;
	} causes[] = {{TK_BLOCKED, false},
		      {TK_RUNNING, true},
		      {TK_IDLE, false},
		      {TK_BLOCKED, true},
		      {TK_IDLE, true}};
	double rise_ns = rise_of(elapsed->cost), most_ns = 0;
	struct tk_regression found = {TK_ELAPSED_ROSE, elapsed->percent, TK_NONE, TK_NONE};
	for (size_t i = 0; i < TK_COUNT(causes) && most_ns < rise_ns / 2; i++) {
		TK_AUTO(blame)
		struct tk_blame waits =
			tk_blame_waits(gate->diff, causes[i].state, causes[i].with_joins);
		uint32_t charge = tk_blame_largest_rise(&waits);
		if (tk_blame_rise(&waits, charge) <= most_ns)
			continue;
		most_ns = tk_blame_rise(&waits, charge);
		found.function = tk_blame_culprit(&waits, charge);
		found.wait = causes[i].state == TK_RUNNING ? TK_NONE
							   : waits.charges[charge].platform_call;
	}
	return found;
}

// A rise of the time asleep counts unless the run saves half of it elsewhere.
static bool elapsed_rose(const struct gate *gate, const struct tk_run_change *run)
{
	if (run->elapsed.significant && total_rose(gate->diff, &run->elapsed, gate->limit))
		return true;
	return total_rose(gate->diff, &run->asleep, gate->limit) &&
	       run->elapsed.percent > fmax(gate->limit, run->asleep.percent / 2);
}

static struct tk_regression judge_run(const struct gate *gate)
{
	struct tk_run_change run = tk_diff_run_change(gate->diff);
	struct tk_regression found = judge_costs(gate, &run.total);
	// A run that waits much longer also uses a little more CPU time, which is not the news.
	const double *scale = gate->diff->comparison.scale;
	double cost_rise_ns = run.total.cost[TK_AFTER] * scale[TK_AFTER] -
			      run.total.cost[TK_BEFORE] * scale[TK_BEFORE];
	if (elapsed_rose(gate, &run) &&
	    (!found.kind || rise_of(run.elapsed.cost) > 2 * cost_rise_ns))
		return blame_elapsed(gate, &run.elapsed);
	return found;
}

// When less time goes unsampled, the functions' shares rise by as much in all.
static double fall_of_unsampled(const struct tk_diff *diff, const tk_diff_entries *functions)
{
	for (size_t i = 0; i < functions->count; i++)
		if (!strcmp(tk_diff_function(diff, functions->items[i].function).name,
			    TK_UNSAMPLED_NAME))
			return fmax(-functions->items[i].self.percent, 0);
	return 0;
}

struct tk_regression tk_diff_regression(const struct tk_diff *diff,
					const tk_diff_entries *functions, double limit_percent)
{
	struct gate gate = {.diff = diff,
			    .functions = functions,
			    .limit = limit_percent,
			    .blame = tk_blame_costs(diff),
			    .family = {0, 1},
			    .worst = TK_NONE};
	if (!diff->comparison.absolute)
		gate.limit += fall_of_unsampled(diff, functions);
	judge_charges(&gate);
	struct tk_regression found =
		diff->comparison.absolute ? judge_run(&gate) : judge_shares(&gate);
	tk_blame_release(&gate.blame);
	return found;
}
