// The rules that decide what stands out, on profiles with exact times.
#include "analysis/findings/findings.h"
#include "pictures.h"
#include "profile/prepare.h"

#define MS INT64_C(1000000)

static uint32_t new_thread(struct tk_profile *profile, const char *name)
{
	uint32_t thread = add_thread(profile, name, "");
	profile->threads.items[thread].main = thread == 0;
	profile->threads.items[thread].named = true;
	return thread;
}

// Appends to what the thread has done so far.
static void spend(struct tk_profile *profile, uint32_t thread, enum tk_state state, int ms,
		  const char *stack)
{
	struct tk_samples *samples = &profile->threads.items[thread].samples;
	size_t last = samples->count - 1;
	int64_t start_ns =
		samples->count ? samples->start_ns[last] + samples->duration_ns[last] : 0;
	struct tk_sample sample = {start_ns, ms * MS, stack_of(profile, stack), state};
	tk_samples_set_value(samples, tk_samples_add(samples, sample), 0, ms);
}

// A line for each finding: its kind, function, amount and whole, and its query.
static void assert_findings(struct tk_profile *profile, const char *expected)
{
	assert_succeeds(tk_profile_finish(profile));
	assert_succeeds(tk_profile_prepare(profile, NULL));
	TK_AUTO(analysis) struct tk_analysis *analysis = tk_analysis_create(profile);
	TK_AUTO(findings) struct tk_findings *findings = NULL;
	assert_succeeds(tk_findings_create(analysis, &(struct tk_query){0}, &findings));
	TK_AUTO(buffer) struct tk_buffer text = {0};
	for (size_t i = 0; i < findings->list.count; i++) {
		const struct tk_finding *finding = &findings->list.items[i];
		tk_buffer_printf(&text, "%s %s %.0f/%.0f", tk_finding_names[finding->kind],
				 finding->function == TK_NONE
					 ? "-"
					 : tk_function(profile, finding->function).name,
				 finding->amount, finding->whole);
		tk_query_put_flags(&text, &finding->query);
		tk_buffer_byte(&text, '\n');
		if (finding->kind == TK_FINDING_MEMORY)
			continue;
		TK_AUTO(result) struct tk_result *shown = NULL;
		assert_succeeds(tk_analysis_run(analysis, &finding->query, &shown));
		assert_float_equal(shown->total, finding->amount, 1e-6);
	}
	assert_picture(tk_buffer_string(&text), expected);
}

static void hot_code_is_charged_the_platform_code_that_it_calls(void **state)
{
	TK_AUTO(profile) struct tk_profile *profile = empty_profile();
	uint32_t first = new_thread(profile, "main");
	spend(profile, first, TK_RUNNING, 100, "main copy");
	spend(profile, first, TK_RUNNING, 400, "main copy memcpy@libc.so.6");
	spend(profile, first, TK_RUNNING, 150, "main copy qsort@libc.so.6 compare");
	spend(profile, first, TK_RUNNING, 350, "malloc");
	assert_findings(profile, "hot_code copy 500/1000 --innermost copy\n");
}

static void a_wait_leaves_out_the_threads_that_have_no_work(void **state)
{
	TK_AUTO(profile) struct tk_profile *profile = empty_profile();
	uint32_t first = new_thread(profile, "main"), helper = new_thread(profile, "helper");
	spend(profile, first, TK_BLOCKED, 500, "main query read@libc.so.6");
	spend(profile, first, TK_BLOCKED, 200, "main query pthread_join@libc.so.6");
	spend(profile, first, TK_RUNNING, 300, "malloc");
	spend(profile, helper, TK_BLOCKED, 1000, "watch query read@libc.so.6");
	assert_findings(profile, "wait query 500/1000 --threads index:0 --state blocked "
				 "--innermost query --focus-callers read\n");
}

static void a_lock_counts_even_for_a_thread_that_never_runs(void **state)
{
	TK_AUTO(profile) struct tk_profile *profile = empty_profile();
	spend(profile, new_thread(profile, "main"), TK_IDLE, 1000, "main poll@libc.so.6");
	spend(profile, new_thread(profile, "stuck"), TK_BLOCKED, 1000,
	      "save pthread_mutex_lock futex_wait");
	spend(profile, new_thread(profile, "parked"), TK_BLOCKED, 1000,
	      "nap pthread_cond_wait futex_wait");
	assert_findings(profile, "wait save 1000/1000 --state blocked --innermost save\n");
}

static void a_functions_lock_waits_are_one_finding(void **state)
{
	TK_AUTO(profile) struct tk_profile *profile = empty_profile();
	uint32_t first = new_thread(profile, "main");
	spend(profile, first, TK_BLOCKED, 600, "main save pthread_mutex_lock");
	spend(profile, first, TK_BLOCKED, 400, "main save pthread_rwlock_wrlock");
	assert_findings(profile, "wait save 1000/1000 --state blocked --innermost save\n");
}

static void a_main_threads_wait_counts_without_code_of_the_programs_own(void **state)
{
	TK_AUTO(profile) struct tk_profile *profile = empty_profile();
	spend(profile, new_thread(profile, "main"), TK_BLOCKED, 900, "eval@python3 recv@libc.so.6");
	spend(profile, new_thread(profile, "timer"), TK_BLOCKED, 900, "run@python3 recv@libc.so.6");
	assert_findings(profile,
			"wait - 900/900 --threads index:0 --state blocked --focus-callers recv\n");
}

static void only_tokays_own_jank_counts(void **state)
{
	TK_AUTO(profile) struct tk_profile *profile = empty_profile();
	uint32_t first = new_thread(profile, "main");
	spend(profile, first, TK_IDLE, 5000, "main poll@libc.so.6");
	spend(profile, first, TK_RUNNING, 40, "main draw");
	spend(profile, first, TK_BLOCKED, 80, "main load read@libc.so.6");
	static const int markers[][3] = {{0, 900, TK_MARKER_PLAIN}, {5000, 5120, TK_MARKER_JANK}};
	for (size_t i = 0; i < TK_COUNT(markers); i++)
		TK_PUSH(profile->threads.items[first].markers,
			{markers[i][0] * MS, markers[i][1] * MS, tk_intern(profile, TK_JANK_NAME),
			 .stack = TK_NO_STACK, .category = TK_NO_CATEGORY, .kind = markers[i][2]});
	assert_findings(profile,
			"jank load 120/120 --threads index:0 --state all --range 5000:5120\n");
}

static void assert_memory_findings(const int megabytes[9], const char *expected)
{
	TK_AUTO(profile) struct tk_profile *profile = empty_profile();
	spend(profile, new_thread(profile, "main"), TK_IDLE, 8000, "main");
	TK_PUSH(profile->counters,
		{0, tk_intern(profile, "Resident memory"), tk_intern(profile, "bytes")});
	for (int i = 0; i < 9; i++)
		TK_PUSH(profile->counters.items[0].points, {i * MS * 1000, megabytes[i] * 1e6});
	assert_findings(profile, expected);
}

static void memory_must_grow_after_the_start_and_keep_growing(void **state)
{
	assert_memory_findings((int[]){0, 20, 30, 40, 50, 60, 70, 80, 1},
			       "memory - 60000000/80000000 --threads pid:100 --range 1900:7600\n");
	assert_memory_findings((int[]){0, 90, 90, 90, 90, 90, 90, 90, 90}, "");
	assert_memory_findings((int[]){0, 10, 10, 10, 90, 90, 90, 90, 90}, "");
	assert_memory_findings((int[]){0, 20, 90, 40, 90, 20, 90, 50, 90}, "");
	assert_memory_findings((int[]){0, 1, 2, 3, 4, 5, 6, 7, 8}, "");
}

static void assert_pool_findings(const char *worker_stack, const char *expected)
{
	TK_AUTO(profile) struct tk_profile *profile = empty_profile();
	spend(profile, new_thread(profile, "main"), TK_RUNNING, 1000, "malloc");
	for (int i = 0; i < 2; i++) {
		uint32_t worker = new_thread(profile, i ? "Coder#1" : "Coder#2");
		spend(profile, worker, TK_RUNNING, 20, worker_stack);
		spend(profile, worker, TK_IDLE, 980, "sem_wait");
	}
	assert_findings(profile, expected);
}

static void a_runtimes_own_pool_may_be_idle(void **state)
{
	assert_pool_findings("encode", "starved_pool - 40/2000 --threads Coder\n");
	assert_pool_findings("compile@libjvm.so", "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(hot_code_is_charged_the_platform_code_that_it_calls),
		cmocka_unit_test(a_wait_leaves_out_the_threads_that_have_no_work),
		cmocka_unit_test(a_lock_counts_even_for_a_thread_that_never_runs),
		cmocka_unit_test(a_functions_lock_waits_are_one_finding),
		cmocka_unit_test(a_main_threads_wait_counts_without_code_of_the_programs_own),
		cmocka_unit_test(only_tokays_own_jank_counts),
		cmocka_unit_test(memory_must_grow_after_the_start_and_keep_growing),
		cmocka_unit_test(a_runtimes_own_pool_may_be_idle),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
