// What each value of memory counts, on lists of blocks.
#include <math.h>

#include "../analysis/pictures.h"
#include "analysis/memory/flatten.h"
#include "analysis/memory/sites.h"
#include "profile/merge.h"

#define MS INT64_C(1000000)
#define NEVER (-1)

enum {
	MALLOC,
	MMAP,
	JAVA,
};

struct block {
	const char *stack;
	uint64_t size;
	int64_t ms;
	int64_t free_ms;
	uint32_t thread; // 0 and 1 are of the first process, and 2 is of its child.
	uint8_t stream;
	bool is_older; // From an earlier part.
};

// The child ends at 50 ms, and the profile at 100.
static struct tk_profile *profile_with(const struct block *blocks, size_t count)
{
	struct tk_profile *profile = empty_profile();
	profile->duration_ns = 100 * MS;
	tk_profile_stream(profile, "malloc", TK_STREAM_HEAP, 0);
	tk_profile_stream(profile, "mmap", TK_STREAM_MAPPINGS, 0);
	tk_profile_stream(profile, "Java", TK_STREAM_NESTED_HEAP, 0);
	tk_profile_add_process(profile, 200, "child");
	profile->processes.items[1].parent_pid = 100;
	profile->processes.items[1].end_ns = 50 * MS;
	add_thread(profile, "main", "work");
	add_thread(profile, "worker", "");
	tk_profile_add_thread(profile, 1, 200, "child");
	for (const struct block *block = blocks; block < blocks + count; block++)
		TK_PUSH(profile->threads.items[block->thread].stream_samples,
			{block->ms * MS, block->free_ms == NEVER ? TK_NO_TIME : block->free_ms * MS,
			 0, block->size, 1, stack_of(profile, block->stack), block->stream,
			 block->is_older, block->is_older});
	assert_succeeds(tk_profile_finish(profile));
	return profile;
}

#define PROFILE(...)                                \
	profile_with((struct block[]){__VA_ARGS__}, \
		     sizeof((struct block[]){__VA_ARGS__}) / sizeof(struct block))

static void each_value_counts_its_own_blocks(void **state)
{
	TK_AUTO(profile)
	struct tk_profile *profile =
		PROFILE({"leak", 10, 1, NEVER}, {"big", 500, 20, 40}, {"leak", 10, 60, NEVER},
			{"brief", 7, 70, 71}, {"brief", 7, 72, 73});
	assert_tree_of(profile, "", "work 1 1\n");
	assert_tree_of(profile, "--value allocated", "big 500 500\nleak 20 20\nbrief 14 14\n");
	assert_tree_of(profile, "--value allocations --drop leak", "brief 2 2\nbig 1 1\n");
	assert_tree_of(profile, "--value live", "leak 20 20\n");
	assert_tree_of(profile, "--value inuse_space", "leak 20 20\n");
	assert_tree_of(profile, "--value live-blocks", "leak 2 2\n");
	assert_tree_of(profile, "--value peak", "big 500 500\nleak 10 10\n");
	assert_tree_of(profile, "--value churn", "brief 14 14\n");
}

static void a_range_shows_what_grew_and_all_of_its_peak(void **state)
{
	TK_AUTO(profile)
	struct tk_profile *profile = PROFILE({"old", 10, 1, NEVER}, {"big", 500, 20, 40},
					     {"small", 30, 60, 70}, {"new", 20, 65, NEVER});
	assert_tree_of(profile, "--value live --range :30", "big 500 500\nold 10 10\n");
	assert_tree_of(profile, "--value live --range 10:40", "big 500 500\n");
	assert_tree_of(profile, "--value live --range 10:41", "");
	assert_tree_of(profile, "--value live --range 50:", "new 20 20\n");
	assert_tree_of(profile, "--value peak --range 50:", "small 30 30\nnew 20 20\nold 10 10\n");
	assert_tree_of(profile, "--value peak --range 25:30", "big 500 500\nold 10 10\n");
	assert_tree_of(profile, "--value allocated --range 25:61", "small 30 30\n");
}

static void the_peak_of_random_blocks_is_the_highest_sum_at_any_allocation(void **state)
{
	uint64_t seed = 7;
	for (uint64_t span = 10; span <= 1000000000; span *= 100) {
		uint32_t span_ns = (uint32_t)span;
		TK_AUTO(profile) struct tk_profile *profile = profile_with(NULL, 0);
		tk_stream_samples *blocks = &profile->threads.items->stream_samples;
		for (int i = 0; i < 700; i++) {
			int64_t time_ns = random_below(&seed, span_ns);
			TK_PUSH(*blocks,
				{time_ns, time_ns + random_below(&seed, span_ns / 4), 0,
				 1 + random_below(&seed, 1000), 1, stack_of(profile, "f")});
		}
		double most = 0;
		for (size_t i = 0; i < blocks->count; i++) {
			double sum = 0;
			for (size_t k = 0; k < blocks->count; k++)
				if (blocks->items[k].time_ns <= blocks->items[i].time_ns &&
				    blocks->items[i].time_ns < blocks->items[k].free_ns)
					sum += (double)blocks->items[k].size;
			most = fmax(most, sum);
		}
		assert_succeeds(tk_profile_finish(profile));
		TK_AUTO(free) char *tree = tk_format("f %g %g\n", most, most);
		assert_tree_of(profile, "--value peak", tree);
	}
}

static void a_block_that_is_moved_counts_once_in_the_peak(void **state)
{
	TK_AUTO(profile)
	struct tk_profile *profile = PROFILE({"first", 100, 1, 5}, {"second", 150, 5, 9});
	assert_tree_of(profile, "--value peak", "second 150 150\n");
}

static void a_process_that_has_ended_keeps_its_leaks_but_is_not_in_the_peak(void **state)
{
	TK_AUTO(profile)
	struct tk_profile *profile = PROFILE({"child", 300, 10, NEVER, 2}, {"early", 50, 20, 30},
					     {"late", 320, 60, 70}, {"other", 5, 61, 70, 1});
	assert_tree_of(profile, "--value live", "child 300 300\n");
	assert_tree_of(profile, "--value peak", "child 300 300\nearly 50 50\n");
	assert_tree_of(profile, "--value peak --threads pid:100", "late 320 320\nother 5 5\n");
	assert_tree_of(profile, "--value peak --threads worker", "other 5 5\n");
}

static void a_nested_heap_is_not_added_to_the_memory_that_it_lies_in(void **state)
{
	TK_AUTO(profile)
	struct tk_profile *profile =
		PROFILE({"reserve", 1000, 1, NEVER, 0, MMAP}, {"object", 40, 2, NEVER, 1, JAVA},
			{"native", 30, 3, NEVER, 2}, {"map", 20, 3, NEVER, 2, MMAP});
	assert_tree_of(profile, "--value live", "object 40 40\nnative 30 30\nmap 20 20\n");
	assert_tree_of(profile, "--value live:mmap", "reserve 1000 1000\nmap 20 20\n");
}

static void an_older_block_is_live_but_no_allocation(void **state)
{
	TK_AUTO(profile)
	struct tk_profile *profile =
		PROFILE({"kept", 10, 0, NEVER, .is_older = true},
			{"dropped", 3, 0, 2, .is_older = true}, {"new", 5, 4, NEVER});
	assert_tree_of(profile, "--value live", "kept 10 10\nnew 5 5\n");
	assert_tree_of(profile, "--value allocated", "new 5 5\n");
	assert_tree_of(profile, "--value churn", "");

	struct tk_stream_value live = {TK_LIVE, TK_NONE};
	struct tk_flattening how = {
		{&live, 1}, 0, TK_MAX_TIME_NS, .is_summed_with_earlier_parts = true};
	assert_succeeds(tk_flatten_streams(profile, &how));
	assert_tree_of(profile, "--value live", "new 5 5\ndropped -3 -3\n");
	assert_tree_of(profile, "", "work 1 1\n");
}

static void merged_recordings_each_keep_their_peak(void **state)
{
	TK_AUTO(profile) struct tk_profile *first = PROFILE({"a", 100, 1, 5}, {"b", 1, 6, 9});
	TK_AUTO(profile) struct tk_profile *second = PROFILE({"b", 70, 20, 25, 0, MMAP});
	TK_AUTO(merger) struct tk_merger *merger = tk_merger_create();
	assert_succeeds(tk_merger_add(merger, first, "first"));
	assert_succeeds(tk_merger_add(merger, second, "second"));
	TK_AUTO(profile) struct tk_profile *merged = NULL;
	assert_succeeds(tk_merger_finish(merger, &merged));
	assert_tree_of(merged, "--value peak", "a 100 100\nb 70 70\n");
}

static void a_stack_ends_where_the_program_called_the_allocator(void **state)
{
	TK_AUTO(profile)
	struct tk_profile *profile = PROFILE({"f __rust_alloc __rdl_alloc", 8, 1, NEVER},
					     {"f _Znwm handler", 4, 1, NEVER});
	tk_profile_finish_streams(profile, true);
	assert_tree_of(profile, "--value live", "f 12 8\n  _Znwm 4 0\n    handler 4 4\n");
}

static void sites_pass_over_a_wrapper_that_has_several_callers(void **state)
{
	TK_AUTO(profile)
	struct tk_profile *profile = PROFILE({"main load xMalloc raw_alloc", 50, 1, NEVER},
					     {"main save xMalloc raw_alloc", 40, 1, NEVER},
					     {"main save xMalloc collect", 30, 1, NEVER},
					     {"main test_malloc hashbrown::insert", 20, 1, NEVER});
	TK_AUTO(query) struct tk_query query = {.value = tk_strdup("live")};
	TK_AUTO(result) struct tk_result *result = NULL;
	assert_succeeds(tk_result_create(profile, &query, &result));
	struct tk_allocation_sites sites = tk_find_sites(result, 9);
	static const char *const names[] = {"load", "save", "collect", "test_malloc"};
	assert_int_equal(sites.count, TK_COUNT(names));
	for (size_t i = 0; i < sites.count; i++)
		assert_string_equal(tk_function(profile, sites.largest.items[i].function).name,
				    names[i]);
	free(sites.largest.items);
}

static struct tk_stream_total estimate_once(uint64_t *seed, uint64_t size, unsigned blocks)
{
	enum {
		INTERVAL = 4096,
		STEPS = 1 << 30,
	};
	TK_AUTO(profile) struct tk_profile *profile = profile_with(NULL, 0);
	tk_stack_id stack = stack_of(profile, "f");
	for (unsigned i = 0; i < blocks; i++) {
		double gap = -log((random_below(seed, STEPS) + 0.5) / STEPS) * INTERVAL;
		if (gap < (double)size)
			TK_PUSH(profile->threads.items->stream_samples,
				{i, TK_NO_TIME, 0, size, tk_sampling_weight(size, INTERVAL),
				 stack});
	}
	assert_succeeds(tk_profile_finish(profile));
	TK_AUTO(query) struct tk_query query = {.value = tk_strdup("live")};
	TK_AUTO(result) struct tk_result *result = NULL;
	assert_succeeds(tk_result_create(profile, &query, &result));
	return tk_result_estimate(result);
}

static void estimates_have_no_bias_and_lie_within_their_error(void **state)
{
	enum {
		TRIALS = 400,
	};
	uint64_t seed = 1;
	for (uint64_t size = 64; size <= 4096; size *= 8) {
		unsigned blocks = (unsigned)(400000 / size), covered = 0;
		double truth = (double)(size * blocks), sum = 0;
		for (int trial = 0; trial < TRIALS; trial++) {
			struct tk_stream_total estimate = estimate_once(&seed, size, blocks);
			sum += estimate.amount;
			covered += fabs(estimate.amount - truth) <= tk_estimate_error(estimate);
		}
		assert_float_equal(sum / TRIALS / truth, 1, 0.015);
		assert_in_range(covered, TRIALS * 91 / 100, TRIALS * 98 / 100);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_value_counts_its_own_blocks),
		cmocka_unit_test(a_range_shows_what_grew_and_all_of_its_peak),
		cmocka_unit_test(the_peak_of_random_blocks_is_the_highest_sum_at_any_allocation),
		cmocka_unit_test(a_block_that_is_moved_counts_once_in_the_peak),
		cmocka_unit_test(a_process_that_has_ended_keeps_its_leaks_but_is_not_in_the_peak),
		cmocka_unit_test(a_nested_heap_is_not_added_to_the_memory_that_it_lies_in),
		cmocka_unit_test(an_older_block_is_live_but_no_allocation),
		cmocka_unit_test(merged_recordings_each_keep_their_peak),
		cmocka_unit_test(a_stack_ends_where_the_program_called_the_allocator),
		cmocka_unit_test(sites_pass_over_a_wrapper_that_has_several_callers),
		cmocka_unit_test(estimates_have_no_bias_and_lie_within_their_error),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
