// Threads, states, ranges, markers, pools and categories.
#include "analysis/marker_stats.h"
#include "pictures.h"
#include "profile/categories.h"
#include "profile/pools.h"

#define MS INT64_C(1000000)

static void finish(struct tk_profile *profile, const char *rules)
{
	assert_succeeds(tk_profile_finish(profile));
	assert_succeeds(tk_profile_categorize(profile, rules));
	tk_profile_find_pools(profile);
}

static void add_wait(struct tk_profile *profile, uint32_t thread, const char *stack, int start_ms,
		     int length_ms, enum tk_state state)
{
	struct tk_samples *samples = &profile->threads.items[thread].samples;
	struct tk_sample wait = {start_ms * MS, length_ms * MS, stack_of(profile, stack), state};
	tk_samples_set_value(samples, tk_samples_add(samples, wait), 0, length_ms);
}

// An instant if `length_ms` is negative.
static void add_marker(struct tk_profile *profile, uint32_t thread, const char *name, int start_ms,
		       int length_ms)
{
	TK_PUSH(profile->threads.items[thread].markers,
		{.start_ns = start_ms * MS,
		 .end_ns = length_ms < 0 ? TK_NO_TIME : (start_ms + length_ms) * MS,
		 .name = tk_intern(profile, name),
		 .stack = TK_NO_STACK,
		 .category = TK_NO_CATEGORY});
}

static void a_range_clips_a_wait_and_takes_a_point_whole(void **state)
{
	TK_AUTO(profile) struct tk_profile *profile = empty_profile();
	add_wait(profile, add_thread(profile, "main", "a  b  c\n"), "read", 3, 10, TK_BLOCKED);
	finish(profile, NULL);
	assert_tree_of(profile, "--range 1:2", "b  1 1\n");
	assert_tree_of(profile, "--range 2:7 --state all",
		       "read  4 4\n"
		       "c     1 1\n");
	assert_tree_of(profile, "--range 5: --state running,blocked --by state",
		       "blocked  8 0\n"
		       "  read   8 8\n");
}

static void during_uses_each_threads_own_markers(void **state)
{
	TK_AUTO(profile) struct tk_profile *profile = empty_profile();
	add_wait(profile, add_thread(profile, "main", "a  b  c\n"), "read", 3, 30, TK_BLOCKED);
	add_thread(profile, "other", "x  x  x\n");
	add_marker(profile, 0, "paint", 1, 1);
	add_marker(profile, 0, "paint", 10, 20);
	add_marker(profile, 0, "paint", 12, 2);
	finish(profile, NULL);
	assert_tree_of(profile, "--state all --during paint",
		       "read  20 20\n"
		       "b     1 1\n");
	assert_tree_of(profile, "--state all --during paint>16ms", "read  20 20\n");
	assert_tree_of(profile, "--state all --outside paint",
		       "read  10 10\n"
		       "x     3 3\n"
		       "a     1 1\n"
		       "c     1 1\n");
}

static void during_tells_janks_from_markers_of_that_name(void **state)
{
	TK_AUTO(profile) struct tk_profile *profile = empty_profile();
	add_thread(profile, "main", "a  b  c\n");
	add_marker(profile, 0, TK_JANK_NAME, 0, 1);
	finish(profile, NULL);
	assert_tree_of(profile, "--during Jank", "a  1 1\n");

	add_marker(profile, 0, TK_JANK_NAME, 1, 1);
	profile->threads.items[0].markers.items[1].kind = TK_MARKER_JANK;
	assert_tree_of(profile, "--during Jank", "b  1 1\n");
	assert_tree_of(profile, "--during name:Jank<=1ms", "a  1 1\n");
	assert_tree_of(profile, "--outside Jank",
		       "a  1 1\n"
		       "c  1 1\n");
}

static void v3_transforms_hold_for_threads_merged_or_single(void **state)
{
	TK_AUTO(profile) struct tk_profile *profile = empty_profile();
	add_thread(profile, "Style#1",
		   "run   run\n"
		   "F     G\n"
		   "left\n");
	add_thread(profile, "Style#2",
		   "run\n"
		   "F\n"
		   "right\n");
	finish(profile, NULL);
	assert_tree_of(profile, "--threads style --merge F --drop G --by pool",
		       "Style      2 0\n"
		       "  run      2 0\n"
		       "    left   1 1\n"
		       "    right  1 1\n");
	assert_tree_of(profile, "--threads Style#2 --merge F --drop G",
		       "run      1 0\n"
		       "  right  1 1\n");
	assert_tree_of(profile, "--threads !tid:101 --focus F --by thread",
		       "Style#1   1 0\n"
		       "  F       1 0\n"
		       "    left  1 1\n");
}

static const char *pool_of(const struct tk_profile *profile, uint32_t thread)
{
	return tk_string(profile, profile->threads.items[thread].pool);
}

static void threads_pool_by_name(void **state)
{
	static const char *const cases[][2] = {
		{"StyleThread#1", "StyleThread"},
		{"StyleThread#6", "StyleThread"},
		{"pool-1-thread-3", "pool-1-thread"},
		{"pool-1-thread-12", "pool-1-thread"},
		{"pool-2-thread-1", ""},
		{"Thread-3 (fetch)", "Thread (fetch)"},
		{"Thread-4 (fetch)", "Thread (fetch)"},
		{"io[0]", "io"},
		{"io[1]", "io"},
		{"tokio-runtime-w", "tokio-runtime-w"},
		{"tokio-runtime-w", "tokio-runtime-w"},
		{"Compositor", ""},
		{"1", ""},
		{"2", ""},
	};
	TK_AUTO(profile) struct tk_profile *profile = empty_profile();
	for (size_t i = 0; i < TK_COUNT(cases); i++)
		add_thread(profile, cases[i][0], "f\n");
	finish(profile, NULL);
	for (uint32_t i = 0; i < TK_COUNT(cases); i++)
		assert_string_equal(pool_of(profile, i), cases[i][1]);
}

static void unnamed_threads_pool_by_entry_function(void **state)
{
	static const char *const cases[][3] = {
		{"compress", "start_thread\ncompress\na\n", "compress"},
		{"compress", "start_thread\ncompress\nb\n", "compress"},
		{"log", "start_thread\nlog\n", ""},
		{"run@libstdc++.so.6", "run@libstdc++.so.6\nstd::invoke\nfetch\na\n", "fetch"},
		{"run@libstdc++.so.6", "run@libstdc++.so.6\nstd::invoke\nfetch\nb\n", "fetch"},
		{"run@libstdc++.so.6", "run@libstdc++.so.6\nstd::invoke\nwatch\n", ""},
	};
	TK_AUTO(profile) struct tk_profile *profile = empty_profile();
	for (size_t i = 0; i < TK_COUNT(cases); i++) {
		uint32_t index = add_thread(profile, "app", cases[i][1]);
		tk_stack_id entry = stack_of(profile, cases[i][0]);
		struct tk_thread *thread = &profile->threads.items[index];
		thread->main = thread->named = false;
		thread->entry = profile->stacks.frame[entry.i];
	}
	finish(profile, NULL);
	for (uint32_t i = 0; i < TK_COUNT(cases); i++)
		assert_string_equal(pool_of(profile, i), cases[i][2]);
	assert_tree_of(profile, "--threads compress --focus compress",
		       "compress  2 0\n"
		       "  a       1 1\n"
		       "  b       1 1\n");
}

static void assert_category(const char *rules, const char *stack, const char *expected)
{
	TK_AUTO(profile) struct tk_profile *profile = empty_profile();
	tk_stack_id leaf = stack_of(profile, stack);
	finish(profile, rules);
	uint8_t category = profile->stacks.category[leaf.i];
	assert_string_equal(tk_string(profile, profile->categories.items[category].name), expected);
}

static void categories_come_from_library_name_and_package(void **state)
{
	static const char *const cases[][2] = {
		{"schedule@/boot/vmlinux-6.1", "Kernel"},
		{"puts@/usr/lib/libc.so.6", "libc"},
		{"malloc@libc.so.6", "Allocator"},
		{"___pthread_mutex_lock@libc.so.6", "Locks"},
		{"eval@libpython3.11.so.1.0", "Runtime"},
		{"puts@libc.so.6 compare@app", "Program"},
		{"java.util.HashMap.get", "JDK"},
		{"java/util/HashMap.get", "JDK"},
		{"Ljava/util/HashMap;::get", "JDK"},
		{"java.util.concurrent.locks.LockSupport.park", "Locks"},
		{"kotlinx.coroutines.Job.join", "Kotlin"},
		{"scala.collection.List.map", "Scala"},
		{"android.view.View.draw", "Android"},
		{"androidx.core.Pool.acquire", "AndroidX"},
		{"org.springframework.Bean.create", "Frameworks"},
		{"javalin.App.run", "Program"},
		{"com.example.Shop.pay", "Program"},
		{"malloc[Mine]", "Mine"},
	};
	for (size_t i = 0; i < TK_COUNT(cases); i++)
		assert_category(NULL, cases[i][0], cases[i][1]);
}

static void the_users_rules_come_first(void **state)
{
	const char *rules = "# Ours\r\n[Arena]\r\n function = malloc , arena_*\r\n"
			    "[Shop]\npackage = com.example\n[Database]\nlibrary = libsqlite3*";
	assert_category(rules, "malloc@libc.so.6", "Arena");
	assert_category(rules, "free@libc.so.6", "Allocator");
	assert_category(rules, "com.example.Shop.pay", "Shop");
	assert_category(rules, "step@/usr/lib/libsqlite3.so.0", "Database");

	TK_AUTO(profile) struct tk_profile *profile = profile_of("a\n");
	assert_fails(tk_profile_categorize(profile, "\nfunction = f"),
		     "line 2: a [CATEGORY] line must come first");
}

static void marker_statistics_are_of_the_intervals(void **state)
{
	TK_AUTO(profile) struct tk_profile *profile = empty_profile();
	add_thread(profile, "main", "");
	for (int i = 0; i < 200; i++)
		add_marker(profile, 0, "request", i, 1 + i * 7 % 200);
	add_marker(profile, 0, "request", 5, -1);
	add_marker(profile, 0, "click", 5, -1);
	finish(profile, NULL);

	TK_AUTO(selection) struct tk_selection *selection = NULL;
	assert_succeeds(tk_selection_create(profile, &(struct tk_query){0}, &selection));
	TK_AUTO(marker_index) struct tk_marker_index *index = tk_marker_index_create(profile);
	tk_marker_list markers = tk_markers_select(index, selection, NULL, TK_MARKERS_BY_START);
	tk_marker_stats_list list = tk_marker_stats(profile, &markers);
	TK_AUTO(buffer) struct tk_buffer text = {0};
	for (const struct tk_marker_stats *s = list.items; s < list.items + list.count; s++)
		tk_buffer_printf(&text, "%s %zu %zu %g %g %g %g\n", tk_string(profile, s->name),
				 s->count, s->intervals, s->total_ns / MS, s->median_ns / MS,
				 s->p99_ns / MS, s->max_ns / MS);
	assert_picture(tk_buffer_string(&text), "request  201 200 20100 100.5 198 200\n"
						"click    1 0 0 0 0 0\n");
	free(list.items);
	free(markers.items);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_range_clips_a_wait_and_takes_a_point_whole),
		cmocka_unit_test(during_uses_each_threads_own_markers),
		cmocka_unit_test(during_tells_janks_from_markers_of_that_name),
		cmocka_unit_test(v3_transforms_hold_for_threads_merged_or_single),
		cmocka_unit_test(threads_pool_by_name),
		cmocka_unit_test(unnamed_threads_pool_by_entry_function),
		cmocka_unit_test(categories_come_from_library_name_and_package),
		cmocka_unit_test(the_users_rules_come_first),
		cmocka_unit_test(marker_statistics_are_of_the_intervals),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
