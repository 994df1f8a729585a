// Files that are large enough to be unpacked on a second thread, and files without marker kinds.
#include "profile/loop_calls.h"
#include "profile/summed.h"
#include "profiles.h"

enum {
	SAMPLES = 600000,
};

static struct tk_profile *one_thread(void)
{
	struct tk_profile *profile = tk_profile_create();
	tk_profile_add_thread(profile, tk_profile_add_process(profile, 1, "app"), 1, "app");
	return profile;
}

static void save_large(struct tk_buffer *file)
{
	TK_AUTO(profile) struct tk_profile *profile = one_thread();
	uint64_t seed = 1;
	int64_t time_ns = 0;
	for (size_t i = 0; i < SAMPLES; i++) {
		time_ns += (int64_t)random_below(&seed, 1 << 24);
		tk_samples_add(&profile->threads.items[0].samples,
			       (struct tk_sample){time_ns, 0, TK_NO_STACK});
	}
	assert_success(tk_store_save(profile, TK_STORE_ZSTD, file));
	assert_true(file->size > 3 << 19);
}

static size_t samples_read(const struct tk_buffer *file, size_t size, bool incomplete)
{
	TK_AUTO(profile) struct tk_profile *profile = NULL;
	assert_success(tk_store_read(file->data, size, &profile));
	assert_int_equal(profile->incomplete, incomplete);
	return count_samples(profile);
}

static void a_large_file_opens_up_to_where_it_is_cut_or_damaged(void **state)
{
	TK_AUTO(buffer) struct tk_buffer file = {0};
	save_large(&file);
	assert_int_equal(samples_read(&file, file.size, false), SAMPLES);
	size_t fault = file.size * 3 / 4, before_fault = samples_read(&file, fault, true);
	assert_in_range(before_fault, SAMPLES / 2, SAMPLES * 3 / 4);
	file.data[fault] ^= 1;
	assert_int_equal(samples_read(&file, file.size, true), before_fault);
}

static void only_an_older_file_gives_names_a_meaning(void **state)
{
	for (int older = 0; older < 2; older++) {
		TK_AUTO(profile) struct tk_profile *profile = one_thread();
		profile->has_kinds = !older;
		profile->processes.items[0].sampler = tk_intern(profile, TK_SUMS_SAMPLER);
		struct tk_thread *thread = &profile->threads.items[0];
		tk_loop_calls_put(profile, thread,
				  &(struct tk_loop_calls){200, 300, TK_NO_STACK, .jank_ns = 50});
		thread->markers.items[0].kind = TK_MARKER_PLAIN;
		TK_PUSH(thread->markers, {0, 100, tk_intern(profile, TK_JANK_NAME),
					  .stack = TK_NO_STACK, .category = TK_NO_CATEGORY});

		TK_AUTO(buffer) struct tk_buffer file = {0};
		assert_success(tk_store_save(profile, TK_STORE_PLAIN, &file));
		TK_AUTO(profile) struct tk_profile *read = NULL;
		assert_success(tk_store_read(file.data, file.size, &read));
		assert_int_equal(read->processes.items[0].summed, older);
		assert_int_equal(read->threads.items[0].markers.count, older ? 1 : 2);
		assert_int_equal(read->threads.items[0].markers.items[0].kind,
				 older ? TK_MARKER_JANK : TK_MARKER_PLAIN);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_large_file_opens_up_to_where_it_is_cut_or_damaged),
		cmocka_unit_test(only_an_older_file_gives_names_a_meaning),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
