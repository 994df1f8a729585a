// Charges each sample of a diff to the program's innermost function that both sides have.
#include "analysis/blame.h"

#include <math.h>

#include "base/glob.h"
#include "base/map.h"

// What a stack has, as the diff's functions; TK_NONE where it has no such function.
struct path {
	uint32_t program;       // The program's innermost function.
	uint32_t shared;        // The same among those that both sides have.
	uint32_t any_shared;    // The same with platform code, for a stack that has nothing else.
	uint32_t platform_call; // What `program` called.
	bool unsampled;         // It ends in "(unsampled)".
	bool joins;             // That call waits for another thread or process.
};

static bool is_join(const char *name)
{
	static const char *const joins[] = {
		"*futex*", "*pthread_*join*", "*pthread_cond_*", "*pthread_barrier_*",
		"*wait4",  "*waitid",         "*waitpid",        "*Unsafe.park",
	};
	for (size_t i = 0; i < TK_COUNT(joins); i++)
		if (tk_glob_matches(joins[i], name))
			return true;
	return false;
}

enum {
	IS_CODE = 1,
	IS_JOIN = 2,
	IS_UNSAMPLED = 4,
	IS_KNOWN = 8,
};

static uint8_t traits_of(const struct tk_profile *profile, uint32_t id, uint8_t *cache)
{
	if (!cache[id]) {
		struct tk_function function = tk_function(profile, id);
		cache[id] = IS_KNOWN |
			    (strcmp(function.name, TK_UNSAMPLED_NAME) ? 0 : IS_UNSAMPLED) |
			    (is_join(function.name) ? IS_JOIN : 0) |
			    (function.flags & (TK_FUNC_SYNTHETIC | TK_FUNC_LABEL) ? 0 : IS_CODE);
	}
	return cache[id];
}

// One for each of the result's rows. Free it.
static struct path *find_paths(const struct tk_blame *blame, enum tk_side side,
			       const struct tk_result *result)
{
	const struct tk_profile *profile = result->profile;
	const struct tk_rows *rows = &result->rows;
	TK_AUTO(free) uint8_t *cache = TK_NEW(uint8_t, tk_function_count(profile));
	struct path *paths = TK_NEW(struct path, rows->count);
	const struct path empty = {TK_NONE, TK_NONE, TK_NONE, TK_NONE};
	for (uint32_t row = 0; row < rows->count; row++) {
		struct path *path = &paths[row];
		*path = rows->parent[row] == TK_NONE ? empty : paths[rows->parent[row]];
		uint8_t traits = traits_of(profile, rows->function[row], cache);
		path->unsampled = traits & IS_UNSAMPLED;
		if (!(traits & IS_CODE) || path->unsampled)
			continue;
		uint32_t function = blame->diff->matching.common[side][rows->function[row]];
		bool shared = blame->on_both_sides[function];
		path->any_shared = shared ? function : path->any_shared;
		if (!profile->categories.items[rows->category[row]].platform)
			*path = (struct path){function, shared ? function : path->shared,
					      path->any_shared, TK_NONE};
		else if (path->platform_call == TK_NONE && path->program != TK_NONE)
			path->platform_call = function;
		path->joins |= traits & IS_JOIN;
	}
	return paths;
}

static uint32_t charge_of(const struct tk_blame *blame, const struct path *path)
{
	uint32_t function = path->program == TK_NONE ? path->any_shared : path->shared;
	return function == TK_NONE ? blame->count - 1 : function;
}

// Sums for pairs of a charge and a function.
struct pair_sums {
	struct tk_map numbers;
	TK_ARRAY(double) sums;
};

// Adds to a pair's sum, and keeps the charge's heaviest function in `*heaviest` and `*most`.
static void add_to_pair(struct pair_sums *pairs, uint32_t charge, uint32_t function, double weight,
			uint32_t *heaviest, double *most)
{
	uint32_t *number = tk_map_slot(&pairs->numbers, (uint64_t)charge << 32 | function);
	if (*number == TK_NONE) {
		*number = (uint32_t)pairs->sums.count;
		TK_PUSH(pairs->sums, 0);
	}
	double sum = pairs->sums.items[*number] += weight;
	if (sum > *most) {
		*most = sum;
		*heaviest = function;
	}
}

static void charge_result(struct tk_blame *blame, struct tk_diff_source source,
			  const struct tk_result *result, bool with_joins)
{
	TK_AUTO(free) struct path *paths = find_paths(blame, source.side, result);
	struct pair_sums pairs = {0};
	for (size_t i = 0; i < result->leaf_count; i++) {
		const struct path *path = &paths[result->leaves[i].row];
		if (path->unsampled || (path->joins && !with_joins))
			continue;
		uint32_t number = charge_of(blame, path);
		struct tk_charge *charge = &blame->charges[number];
		double weight = result->leaves[i].weight;
		tk_diff_add(blame->diff, &blame->arena, source, weight, charge->cost);
		if (source.side != TK_AFTER || source.measure != TK_DIFF_COST)
			continue;
		if (path->program != path->shared)
			add_to_pair(&pairs, number, path->program, weight, &charge->new_function,
				    &charge->new_cost);
		if (path->platform_call != TK_NONE)
			add_to_pair(&pairs, number, path->platform_call, weight,
				    &charge->platform_call, &charge->platform_cost);
	}
	tk_map_release(&pairs.numbers);
	free(pairs.sums.items);
}

static double comparable(const struct tk_comparison *comparison, enum tk_side side, double cost)
{
	if (comparison->absolute)
		return cost * comparison->scale[side] / comparison->runs[side];
	return cost ? cost / fabs(comparison->whole[side].cost) : 0;
}

// Whether the other side would surely have had a sample of this cost, had it had the function. A
// short profile misses most of the light functions of a long one.
static bool would_be_seen(const struct tk_comparison *comparison, enum tk_side side, double cost)
{
	enum {
		SURE_SAMPLES = 8
	};
	struct tk_estimate other = comparison->whole[!side];
	double sample = other.cost ? other.variance / fabs(other.cost) : 0;
	return comparable(comparison, side, fabs(cost)) >=
	       SURE_SAMPLES * comparable(comparison, !side, sample);
}

static struct tk_blame start(const struct tk_diff *diff,
			     const struct tk_result *const results[TK_SIDES])
{
	uint32_t functions = diff->matching.count;
	struct tk_blame blame = {diff, TK_NEW(bool, functions),
				 TK_NEW(struct tk_charge, functions + 1), functions + 1};
	for (uint32_t i = 0; i < blame.count; i++)
		blame.charges[i].new_function = blame.charges[i].platform_call = TK_NONE;
	TK_AUTO(free) double(*totals)[TK_SIDES] = tk_alloc(functions, sizeof *totals);
	for (int side = 0; side < TK_SIDES; side++) {
		tk_costs costs =
			tk_result_costs_as(results[side], diff->matching.common[side], functions);
		for (size_t i = 0; i < costs.count; i++)
			totals[costs.items[i].function][side] = costs.items[i].total;
		free(costs.items);
	}
	for (uint32_t i = 0; i < functions; i++) {
		enum tk_side side = totals[i][TK_AFTER] ? TK_AFTER : TK_BEFORE;
		blame.on_both_sides[i] = totals[i][!side] ||
					 !would_be_seen(&diff->comparison, side, totals[i][side]);
	}
	return blame;
}

struct tk_blame tk_blame_costs(const struct tk_diff *diff)
{
	struct tk_blame blame =
		start(diff, (const struct tk_result *[]){tk_diff_result(diff, TK_BEFORE),
							 tk_diff_result(diff, TK_AFTER)});
	for (int side = 0; side < TK_SIDES; side++)
		for (uint32_t measure = 0; measure < diff->sides[side].results.count; measure++)
			charge_result(&blame, (struct tk_diff_source){side, measure},
				      diff->sides[side].results.items[measure], true);
	return blame;
}

struct tk_blame tk_blame_waits(const struct tk_diff *diff, enum tk_state state, bool with_joins)
{
	TK_AUTO(result)
	struct tk_result *before = tk_diff_run_in_states(diff, TK_BEFORE, 1U << state);
	TK_AUTO(result)
	struct tk_result *after = tk_diff_run_in_states(diff, TK_AFTER, 1U << state);
	const struct tk_result *results[] = {before, after};
	struct tk_blame blame = start(diff, results);
	for (int side = 0; side < TK_SIDES; side++)
		charge_result(&blame, (struct tk_diff_source){side, TK_DIFF_COST}, results[side],
			      with_joins);
	return blame;
}

void tk_blame_release(struct tk_blame *blame)
{
	free(blame->on_both_sides);
	free(blame->charges);
	tk_arena_release(&blame->arena);
}

double tk_blame_rise(const struct tk_blame *blame, uint32_t charge)
{
	const struct tk_comparison *comparison = &blame->diff->comparison;
	const struct tk_estimate *cost = blame->charges[charge].cost;
	return comparable(comparison, TK_AFTER, cost[TK_AFTER].cost) -
	       comparable(comparison, TK_BEFORE, cost[TK_BEFORE].cost);
}

uint32_t tk_blame_largest_rise(const struct tk_blame *blame)
{
	uint32_t largest = blame->count - 1;
	for (uint32_t charge = 0; charge < blame->count; charge++)
		if (tk_blame_rise(blame, charge) > tk_blame_rise(blame, largest))
			largest = charge;
	return largest;
}

uint32_t tk_blame_culprit(const struct tk_blame *blame, uint32_t charge)
{
	double new_cost =
		comparable(&blame->diff->comparison, TK_AFTER, blame->charges[charge].new_cost);
	if (charge == blame->count - 1 || new_cost >= tk_blame_rise(blame, charge) / 2)
		return blame->charges[charge].new_function;
	return charge;
}
