// A file with a limit keeps to it at every write, however sudden, and drops only what it must.
#include "../check.h"
#include "record/output/segmented_file.h"
#include "store/store.h"

enum {
	LIMIT = 64 << 10,
	SAMPLE_BYTES = 3, // About, with the random times below.
};

struct fixture {
	struct tk_segmented_file *output;
	struct tk_profile *profile; // Of the last segment.
	size_t samples;
	int64_t time_ns;
	unsigned seed;
};

static void begin_profile(struct fixture *fixture)
{
	tk_profile_destroy(fixture->profile);
	struct tk_profile *profile = fixture->profile = tk_profile_create();
	profile->interval_ns = 1000000;
	tk_profile_add_process(profile, 1, "process");
	tk_profile_add_thread(profile, 0, 1, "worker");
	tk_stacks_add(&profile->stacks, TK_NO_STACK, tk_profile_synthetic_frame(profile, "main"));
	fixture->samples = 0;
}

static int set_up(void **state)
{
	struct fixture *fixture = *state = TK_NEW(struct fixture, 1);
	assert_succeeds(tk_segmented_file_create(NULL, &fixture->output));
	tk_segmented_file_limit(fixture->output, LIMIT);
	begin_profile(fixture);
	return 0;
}

static int tear_down(void **state)
{
	struct fixture *fixture = *state;
	tk_segmented_file_destroy(fixture->output);
	tk_profile_destroy(fixture->profile);
	free(fixture);
	return 0;
}

static size_t count_parts(const struct fixture *fixture)
{
	size_t count;
	tk_segmented_file_segments(fixture->output, &count);
	return count;
}

static struct tk_segment part_at(const struct fixture *fixture, size_t index)
{
	size_t count;
	return tk_segmented_file_segments(fixture->output, &count)[index];
}

static void assert_last_part_is_whole(const struct fixture *fixture)
{
	int64_t offset = part_at(fixture, count_parts(fixture) - 1).offset;
	size_t size = (size_t)(tk_segmented_file_bytes(fixture->output) - offset);
	TK_AUTO(free) char *bytes = TK_NEW(char, size);
	TK_AUTO(close) int fd = tk_segmented_file_reopen(fixture->output);
	assert_int_equal(pread(fd, bytes, size, offset), size);
	TK_AUTO(profile) struct tk_profile *read = NULL;
	assert_succeeds(tk_store_read(bytes, size, &read));
	assert_int_equal(read->threads.items[0].samples.count, fixture->samples);
}

static void write_about(struct fixture *fixture, size_t bytes)
{
	for (size_t i = 0; i <= bytes / SAMPLE_BYTES; i++, fixture->samples++) {
		fixture->time_ns += rand_r(&fixture->seed) >> 7;
		tk_samples_add(&fixture->profile->threads.items[0].samples,
			       (struct tk_sample){fixture->time_ns});
	}
	assert_succeeds(tk_segmented_file_append(fixture->output, fixture->profile));
	tk_profile_clear_events(fixture->profile);
	assert_last_part_is_whole(fixture);
}

// A segment's label is the size of the one before it.
static void next_segment(struct fixture *fixture)
{
	TK_AUTO(buffer) struct tk_buffer segment = {0};
	assert_succeeds(tk_segmented_file_end_segment(fixture->output, &segment));
	tk_segmented_file_begin_segment(fixture->output, (int64_t)segment.size);
	begin_profile(fixture);
}

static void only_what_is_in_the_way_is_dropped(void **state)
{
	struct fixture *fixture = *state;
	for (int i = 0; i < 100; i++) {
		write_about(fixture, i % 7 == 6 ? LIMIT / 2 : (size_t)i * 40);
		int64_t bytes = tk_segmented_file_bytes(fixture->output);
		int64_t last_dropped_bytes = part_at(fixture, 0).label;
		assert_in_range(bytes, last_dropped_bytes ? LIMIT - last_dropped_bytes + 1 : 1,
				LIMIT);
		if (i % 2)
			next_segment(fixture);
	}
	assert_true(part_at(fixture, 0).label);
}

static void a_drop_under_way_is_widened_if_it_is_not_enough(void **state)
{
	struct fixture *fixture = *state;
	for (int i = 0; i < 6; i++) {
		write_about(fixture, LIMIT / 8);
		next_segment(fixture);
	}
	assert_succeeds(tk_segmented_file_drop(fixture->output, 1));
	write_about(fixture, LIMIT * 2 / 3);
	assert_in_range(tk_segmented_file_bytes(fixture->output), LIMIT * 2 / 3, LIMIT);
	size_t segments = count_parts(fixture);
	assert_succeeds(tk_segmented_file_work(fixture->output, true));
	assert_int_equal(count_parts(fixture), segments);
}

static void the_last_part_stays_even_if_it_is_too_large(void **state)
{
	struct fixture *fixture = *state;
	write_about(fixture, LIMIT / 4);
	next_segment(fixture);
	write_about(fixture, (size_t)LIMIT * 3);
	assert_int_equal(count_parts(fixture), 1);
	assert_true(tk_segmented_file_bytes(fixture->output) > LIMIT);
	next_segment(fixture);
	write_about(fixture, 100);
	assert_in_range(tk_segmented_file_bytes(fixture->output), 100, LIMIT);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
	const struct CMUnitTest tests[] = {
		TEST(only_what_is_in_the_way_is_dropped),
		TEST(a_drop_under_way_is_widened_if_it_is_not_enough),
		TEST(the_last_part_stays_even_if_it_is_too_large),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
