// What a track says under the pointer: how long a wait was, and how much CPU a process used.
#include "../check.h"
#include "analysis/timeline/counters.h"
#include "analysis/timeline/timeline.h"

enum {
	MS = 1000000,
};

static struct tk_profile *one_thread(void)
{
	struct tk_profile *profile = tk_profile_create();
	tk_profile_add_value(profile, "samples", "samples", MS);
	tk_profile_add_thread(profile, tk_profile_add_process(profile, 1, "app"), 1, "main");
	tk_stacks_add(&profile->stacks, TK_NO_STACK, tk_profile_synthetic_frame(profile, "sleep"));
	tk_stacks_add(&profile->stacks, TK_NO_STACK, tk_profile_synthetic_frame(profile, "read"));
	return profile;
}

static void add_sample(struct tk_profile *profile, int64_t start_ms, int64_t end_ms, uint32_t stack,
		       enum tk_state state, double weight_ms)
{
	struct tk_samples *samples = &profile->threads.items[0].samples;
	struct tk_sample sample = {start_ms * MS, (end_ms - start_ms) * MS, {stack}, state};
	tk_samples_set_value(samples, tk_samples_add(samples, sample), 0, weight_ms);
}

static void a_wait_in_parts_is_one_wait(void **state)
{
	TK_AUTO(profile) struct tk_profile *profile = one_thread();
	add_sample(profile, 0, 300, 0, TK_BLOCKED, 300);
	add_sample(profile, 100, 900, 1, TK_READY, 1); // A little time, somewhere in that stretch.
	add_sample(profile, 300, 800, 0, TK_BLOCKED, 500);
	add_sample(profile, 800, 1000, 0, TK_BLOCKED, 200);
	add_sample(profile, 1000, 1100, 1, TK_BLOCKED, 100); // Another stack.
	add_sample(profile, 1100, 1200, 1, TK_IDLE, 100);    // Another state.
	add_sample(profile, 1210, 1300, 1, TK_IDLE, 90);     // After a gap.
	assert_succeeds(tk_profile_finish(profile));
	TK_AUTO(timeline) struct tk_timeline *timeline = tk_timeline_create(profile);

	static const int64_t cases_ms[][3] = {
		{50, 0, 1000},      {500, 0, 1000},     {999, 0, 1000},
		{1050, 1000, 1100}, {1150, 1100, 1200}, {1250, 1210, 1300},
	};
	for (size_t i = 0; i < TK_COUNT(cases_ms); i++) {
		struct tk_moment moment;
		assert_true(tk_timeline_moment(timeline, &(uint32_t){0}, 1, cases_ms[i][0] * MS, 0,
					       &moment));
		assert_int_equal(moment.span.start_ns, cases_ms[i][1] * MS);
		assert_int_equal(moment.span.end_ns, cases_ms[i][2] * MS);
	}
}

// The readings are 50 ms apart. Gives the percentage of a CPU between each two.
static void assert_cpu(int threads, const double readings_ms[5], const double percents[4])
{
	TK_AUTO(profile) struct tk_profile *profile = one_thread();
	for (int tid = 2; tid <= threads; tid++)
		tk_profile_add_thread(profile, 0, tid, "worker");
	struct tk_counter counter = {0, tk_intern(profile, "CPU time"),
				     tk_intern(profile, "nanoseconds"), true};
	for (int64_t i = 0; i < 5; i++)
		TK_PUSH(counter.points, {i * 50 * MS, readings_ms[i] * MS});
	TK_PUSH(profile->counters, counter);
	add_sample(profile, 0, 200, 0, TK_RUNNING, 200);
	assert_succeeds(tk_profile_finish(profile));
	TK_AUTO(free)
	double *rates = tk_counter_columns(profile, profile->counters.items,
					   (struct tk_axis){0, 200 * MS, 4});
	for (int i = 0; i < 4; i++)
		assert_float_equal(rates[i] / 1e7, percents[i], 1e-3);
}

static void a_thread_uses_at_most_one_cpu(void **state)
{
	const double stale_ms[] = {0, 25, 65, 125, 150};
	assert_cpu(1, stale_ms, (double[]){50, 100, 100, 50});
	assert_cpu(2, stale_ms, (double[]){50, 80, 120, 50});
}

static void threads_that_were_not_recorded_still_count(void **state)
{
	assert_cpu(1, (double[]){0, 100, 200, 300, 400}, (double[]){200, 200, 200, 200});
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_wait_in_parts_is_one_wait),
		cmocka_unit_test(a_thread_uses_at_most_one_cpu),
		cmocka_unit_test(threads_that_were_not_recorded_still_count),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
