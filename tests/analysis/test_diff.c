// Matching functions across builds, and telling changes from sampling noise.
#include <math.h>

#include "analysis/gate.h"
#include "pictures.h"

struct pair {
	struct tk_profile *profiles[TK_SIDES];
	struct tk_analysis *analyses[TK_SIDES];
	struct tk_diff *diff;
};

static void tk_auto_pair(struct pair *pair)
{
	tk_diff_destroy(pair->diff);
	for (int side = 0; side < TK_SIDES; side++) {
		tk_analysis_destroy(pair->analyses[side]);
		tk_profile_destroy(pair->profiles[side]);
	}
}

static struct tokay_error *compare(struct pair *pair, const char *flags, bool absolute)
{
	TK_AUTO(query) struct tk_query query = {0};
	TK_TRY(read_flags(flags, &query));
	for (int side = 0; side < TK_SIDES; side++)
		pair->analyses[side] = tk_analysis_create(pair->profiles[side]);
	return tk_diff_create(pair->analyses, (const struct tk_query *[]){&query, &query}, absolute,
			      &pair->diff);
}

// Each line of the tree has the totals before and after.
static void assert_diff_of(struct pair *pair, const char *flags, const char *expected)
{
	assert_succeeds(compare(pair, flags, true));
	TK_AUTO(buffer) struct tk_buffer text = {0};
	for (uint32_t id = TK_TREE_TOP; (id = tk_diff_next(pair->diff, id, true)) != TK_NONE;) {
		struct tk_diff_entry node = tk_diff_node(pair->diff, id);
		tk_buffer_printf(&text, "%*s%s %g %g\n", 2 * (int)node.depth, "",
				 tk_diff_function(pair->diff, node.function).name,
				 node.total.cost[TK_BEFORE], node.total.cost[TK_AFTER]);
	}
	assert_picture(tk_buffer_string(&text), expected);
}

static void assert_diff(const char *before, const char *after, const char *flags,
			const char *expected)
{
	TK_AUTO(pair) struct pair pair = {{profile_of(before), profile_of(after)}};
	assert_diff_of(&pair, flags, expected);
}

static void the_tree_has_the_paths_of_both(void **state)
{
	const char *before = "main  main  main\n"
			     "a     b     b\n",
		   *after = "main  main  main  main\n"
			    "b     b     c     c\n"
			    "      c\n";
	assert_diff(before, after, "",
		    "main   3 4\n"
		    "  c    0 2\n"
		    "  a    1 0\n"
		    "  b    2 2\n"
		    "    c  0 1\n");
	assert_diff(before, after, "--invert --merge main",
		    "c    0 3\n"
		    "  b  0 1\n"
		    "b    2 1\n"
		    "a    1 0\n");
}

static void functions_match_across_builds(void **state)
{
	static const char *const cases[][3] = {
		{"f@/old/libz.so.1.2", "f@/new/libz.so.1.3", "f 1 1\n"},
		{"f@app-old", "f@app-new", "f 1 1\n"},
		{"f.isra.0", "f.constprop.2", "f.constprop.2 1 1\n"},
		{"a::f::h0123456789abcdef", "a::f::hfedcba9876543210",
		 "a::f::hfedcba9876543210 1 1\n"},
		{"A$$Lambda$1/0x0008a.run", "A$$Lambda$27/0x000f0.run",
		 "A$$Lambda$27/0x000f0.run 1 1\n"},
		{"f(a.py:3)", "f(a.py:14)", "f(a.py:14) 1 1\n"},
		{"A$1.run", "A$2.run", "A$2.run 0 1\nA$1.run 1 0\n"},
		{"f(int)", "f(char)", "f(char) 0 1\nf(int) 1 0\n"},
		{"f@one  g@two", "g@one  f@two", "f 0 1\ng 0 1\nf 1 0\ng 1 0\n"},
		{"0x7f10@z  0x7f20@z", "0x5510@z", "z 2 1\n"},
	};
	for (size_t i = 0; i < TK_COUNT(cases); i++)
		assert_diff(cases[i][0], cases[i][1], "", cases[i][2]);
}

static void a_moved_function_is_the_same(void **state)
{
	TK_AUTO(pair) struct pair pair = {{profile_of("f  g"), profile_of("f  g")}};
	pair.profiles[TK_AFTER]->funcs.rows.items[0].line = 12;
	assert_diff_of(&pair, "", "f 1 1\ng 1 1\n");
}

static void addresses_of_another_build_count_as_their_library(void **state)
{
	TK_AUTO(pair)
	struct pair pair = {{profile_of("z+0x10@z  z+0x20@z"), profile_of("z+0x20@z  z+0x30@z")}};
	for (int side = 0; side < TK_SIDES; side++) {
		struct tk_profile *profile = pair.profiles[side];
		profile->libraries.rows.items[0].build_id = tk_intern(profile, side ? "bb" : "aa");
		for (size_t i = 0; i < profile->funcs.rows.count; i++)
			profile->funcs.rows.items[i].flags = TK_FUNC_UNNAMED;
	}
	assert_diff_of(&pair, "", "z 2 2\n");
}

static void a_query_may_name_what_only_one_side_has(void **state)
{
	assert_diff("main\nf\n", "main\nwrapper\nf\n", "--merge wrapper", "main 1 1\n  f 1 1\n");
	assert_diff("f@one", "f@one  f@two", "--focus f", "f 1 2\n");
	TK_AUTO(pair) struct pair pair = {{profile_of("main"), profile_of("main")}};
	TK_AUTO(error) struct tokay_error *error = compare(&pair, "--focus absent", false);
	assert_true(error && error->usage);
}

static void merged_clones_count_a_sample_once(void **state)
{
	TK_AUTO(pair) struct pair pair = {{profile_of("f.isra.0\nf.part.0\n"), profile_of("f")}};
	assert_succeeds(compare(&pair, "", false));
	tk_diff_entries entries = tk_diff_functions(pair.diff);
	assert_int_equal(entries.count, 1);
	assert_true(entries.items[0].total.cost[TK_BEFORE] == 1);
	free(entries.items);
}

// Function K takes a share in proportion to 1 / (K + 1), and `gainer` takes `gain` of the total
// more. Each sample weighs `weight`, as on a slow timer.
struct workload {
	uint32_t functions;
	uint32_t samples;
	double weight;
	uint32_t gainer;
	double gain;
};

static struct tk_profile *sample(struct workload work, uint64_t *seed)
{
	struct tk_profile *profile = empty_profile();
	uint32_t thread = add_thread(profile, "main", "");
	struct tk_samples *samples = &profile->threads.items[thread].samples;
	TK_AUTO(free) tk_stack_id *stacks = TK_NEW(tk_stack_id, work.functions);
	for (uint32_t k = 0; k < work.functions; k++) {
		TK_AUTO(free) char *names = tk_format("main f%u", k);
		stacks[k] = stack_of(profile, names);
	}
	for (uint32_t i = 0; i < work.samples * (1 + work.gain); i++) {
		double chance = random_below(seed, 1 << 30) / (double)(1 << 30);
		uint32_t k = i < work.samples ? (uint32_t)pow(work.functions + 1, chance) - 1
					      : work.gainer;
		int64_t time_ns = (int64_t)(i * work.weight) * profile->interval_ns;
		size_t row = tk_samples_add(samples, (struct tk_sample){time_ns, 0, stacks[k]});
		tk_samples_set_value(samples, row, 0, work.weight);
	}
	assert_succeeds(tk_profile_finish(profile));
	return profile;
}

struct outcomes {
	unsigned marked; // Any change at all.
	unsigned failed; // As --fail-above 2 would.
	unsigned caught; // The same, for the gainer.
};

static struct outcomes try_often(struct workload before, struct workload after, bool absolute,
				 unsigned trials)
{
	struct outcomes outcomes = {0};
	TK_AUTO(free) char *gainer = tk_format("f%u", after.gainer);
	for (uint64_t seed = 1; trials--;) {
		TK_AUTO(pair) struct pair pair = {0};
		pair.profiles[TK_BEFORE] = sample(before, &seed);
		pair.profiles[TK_AFTER] = sample(after, &seed);
		assert_succeeds(compare(&pair, "", absolute));
		tk_diff_entries entries = tk_diff_functions(pair.diff);
		struct tk_regression found = tk_diff_regression(pair.diff, &entries, 2);
		outcomes.marked += entries.items[0].self.significant;
		outcomes.failed += found.kind != TK_NO_REGRESSION;
		outcomes.caught +=
			found.function != TK_NONE &&
			!strcmp(tk_diff_function(pair.diff, found.function).name, gainer);
		free(entries.items);
	}
	return outcomes;
}

static void an_unchanged_workload_passes_19_times_in_20(void **state)
{
	static const struct workload cases[][2] = {
		{{3, 1000, 1}, {3, 1000, 1}},     {{300, 1000, 1}, {300, 1000, 1}},
		{{20, 250, 4}, {20, 250, 4}},     {{20, 250, 4}, {20, 1000, 1}},
		{{300, 40, 100}, {300, 4000, 1}},
	};
	for (size_t i = 0; i < 2 * TK_COUNT(cases); i++) {
		struct outcomes outcomes = try_often(cases[i / 2][0], cases[i / 2][1], i % 2, 200);
		assert_in_range(outcomes.failed, 0, 200 / 20);
		assert_in_range(outcomes.marked, 0, 200 / 20);
	}
}

static void a_gain_of_5_percent_is_caught(void **state)
{
	// The gainers begin at 12%, at 2% and at next to nothing.
	static const uint32_t gainers[] = {0, 7, 299};
	for (size_t i = 0; i < 2 * TK_COUNT(gainers); i++) {
		struct workload before = {300, 5000, 1},
				after = {300, 5000, 1, gainers[i / 2], 0.05};
		assert_in_range(try_often(before, after, i % 2, 40).caught, 38, 40);
	}
}

static void the_noise_grows_with_the_number_of_functions(void **state)
{
	struct tk_comparison comparison = {
		.whole = {{1e4, 1e4}, {1e4, 1e4}}, .scale = {1, 1}, .runs = {1, 1}};
	const struct tk_estimate parts[] = {{20, 20}, {45, 45}};
	assert_true(tk_judge_change(&comparison, (struct tk_family){2, 1}, parts).significant);
	assert_false(tk_judge_change(&comparison, (struct tk_family){5000, 1}, parts).significant);

	// Alone, a cost has the whole allowance of 2%, which is 2.326 deviations.
	comparison.absolute = true;
	struct tk_change all =
		tk_judge_change(&comparison, (struct tk_family){1, 1}, comparison.whole);
	assert_true(fabs(all.noise - 2.3263 * sqrt(2e4) / 100) < 1e-3);
}

static void a_wait_that_doubles_is_no_noise(void **state)
{
	TK_AUTO(pair) struct pair pair = {{empty_profile(), empty_profile()}};
	for (int side = 0; side < TK_SIDES; side++) {
		struct tk_profile *profile = pair.profiles[side];
		uint32_t thread = add_thread(profile, "main", "");
		struct tk_samples *samples = &profile->threads.items[thread].samples;
		struct tk_sample wait = {0, 200000000 << side, stack_of(profile, "read"),
					 TK_BLOCKED};
		tk_samples_set_value(samples, tk_samples_add(samples, wait), 0, 200 << side);
		assert_succeeds(tk_profile_finish(profile));
	}
	assert_succeeds(compare(&pair, "--state blocked", true));
	struct tk_change change = tk_diff_node(pair.diff, TK_TREE_TOP).total;
	assert_true(change.significant && change.percent == 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_tree_has_the_paths_of_both),
		cmocka_unit_test(functions_match_across_builds),
		cmocka_unit_test(a_moved_function_is_the_same),
		cmocka_unit_test(addresses_of_another_build_count_as_their_library),
		cmocka_unit_test(a_query_may_name_what_only_one_side_has),
		cmocka_unit_test(merged_clones_count_a_sample_once),
		cmocka_unit_test(an_unchanged_workload_passes_19_times_in_20),
		cmocka_unit_test(a_gain_of_5_percent_is_caught),
		cmocka_unit_test(the_noise_grows_with_the_number_of_functions),
		cmocka_unit_test(a_wait_that_doubles_is_no_noise),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
