// The count of samples, and the rate.
#include "analysis/sampling.h"
#include "pictures.h"

#define MS INT64_C(1000000)

static size_t add_row(struct tk_profile *profile, const char *stack, int start_ms, int length_ms,
		      enum tk_state state, double weight)
{
	struct tk_samples *samples = &profile->threads.items[0].samples;
	struct tk_sample sample = {start_ms * MS, length_ms * MS, stack_of(profile, stack), state};
	size_t row = tk_samples_add(samples, sample);
	tk_samples_set_value(samples, row, 0, weight);
	return row;
}

static uint64_t count_of(const struct tk_profile *profile, const char *flags)
{
	TK_AUTO(query) struct tk_query query = {0};
	TK_AUTO(result) struct tk_result *result = NULL;
	assert_succeeds(read_flags(flags, &query));
	assert_succeeds(tk_result_create(profile, &query, &result));
	return tk_count_samples(result);
}

static void a_recording_counts_neither_weights_nor_waits(void **state)
{
	TK_AUTO(profile) struct tk_profile *profile = empty_profile();
	profile->processes.items[0].sampler = tk_intern(profile, "tick");
	add_thread(profile, "main", "");
	add_row(profile, "main parse", 0, 0, TK_RUNNING, 4);
	add_row(profile, "main draw", 4, 0, TK_RUNNING, 3.5);
	add_row(profile, "main (unsampled)", 8, 3, TK_RUNNING, 2.5);
	add_row(profile, "main read", 11, 90, TK_BLOCKED, 90);
	tk_profile_add_thread(profile, tk_profile_add_process(profile, 0, ""), 0, "(unattributed)");
	assert_succeeds(tk_profile_finish(profile));

	assert_int_equal(count_of(profile, ""), 2);
	assert_int_equal(count_of(profile, "--state all --by state"), 2);
	assert_int_equal(count_of(profile, "--state blocked"), 0);
	assert_int_equal(count_of(profile, "--focus draw"), 1);
	assert_int_equal(count_of(profile, "--range 0:4"), 1);
	struct tk_sampling sampling = tk_profile_sampling(profile);
	assert_int_equal(sampling.samples, 2);
	assert_int_equal(sampling.stacks, 4);
	assert_int_equal(sampling.threads, 1);
	assert_int_equal(sampling.processes, 1);
	assert_float_equal(sampling.rate_hz, 200, 1e-6);
}

static void an_imported_row_may_be_many_samples(void **state)
{
	TK_AUTO(profile) struct tk_profile *profile = empty_profile();
	add_thread(profile, "main", "");
	add_row(profile, "main parse", 0, 0, TK_RUNNING, 7);
	add_row(profile, "main read", 7, 5, TK_BLOCKED, 5);
	assert_succeeds(tk_profile_finish(profile));
	assert_int_equal(count_of(profile, ""), 7);
	assert_int_equal(count_of(profile, "--state all"), 12);
}

static void a_rate_counts_only_the_samples_of_its_value(void **state)
{
	TK_AUTO(profile) struct tk_profile *profile = empty_profile();
	uint32_t bytes = tk_profile_add_value(profile, "allocated", "bytes", 0);
	add_thread(profile, "main", "");
	for (int ms = 0; ms < 30; ms++) {
		bool is_allocation = ms % 10;
		size_t row = add_row(profile, "main", ms, 0, TK_RUNNING, !is_allocation);
		tk_samples_set_value(&profile->threads.items[0].samples, row, bytes,
				     is_allocation ? 64 : 0);
	}
	assert_succeeds(tk_profile_finish(profile));
	assert_int_equal(count_of(profile, ""), 3);
	assert_int_equal(count_of(profile, "--value allocated"), 27);
	assert_float_equal(tk_profile_sampling(profile).rate_hz, 1000, 1e-6);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_recording_counts_neither_weights_nor_waits),
		cmocka_unit_test(an_imported_row_may_be_many_samples),
		cmocka_unit_test(a_rate_counts_only_the_samples_of_its_value),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
