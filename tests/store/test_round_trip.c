// Saving and loading changes nothing, and costs few bytes.
#include <sys/mman.h>

#include "profiles.h"

static size_t assert_survives(struct tk_profile *profile, enum tk_store_codec codec, uint64_t seed)
{
	TK_AUTO(buffer) struct tk_buffer file = {0};
	assert_success(tk_store_save(profile, codec, &file));
	TK_AUTO(profile) struct tk_profile *loaded = NULL;
	assert_success(tk_store_read(file.data, file.size, &loaded));
	assert_success(tk_profile_finish(profile));
	assert_same_profile(profile, loaded, seed);
	return file.size;
}

static void saving_and_loading_changes_nothing(void **state)
{
	for (uint64_t first = 0; first < 150; first++) {
		uint64_t seed = first;
		TK_AUTO(profile) struct tk_profile *profile = tk_profile_create();
		for (uint64_t step = 0; step < first % 5; step++)
			grow_profile(profile, &seed, first % 25 == 1 ? 3000 : 1 + first % 40);
		// The first time it has bare frames and namings, the second it is finished.
		assert_survives(profile, first % 2 ? TK_STORE_ZSTD : TK_STORE_PLAIN, first);
		assert_survives(profile, first % 2 ? TK_STORE_PLAIN : TK_STORE_ZSTD, first);
	}
}

static struct tk_profile *profile_of_threads(size_t threads)
{
	struct tk_profile *profile = tk_profile_create();
	profile->interval_ns = 1000000;
	tk_profile_add_process(profile, 1, "process");
	for (size_t i = 0; i < threads; i++)
		tk_profile_add_thread(profile, 0, (int64_t)i + 1, "worker");
	tk_stacks_add(&profile->stacks, TK_NO_STACK, tk_profile_synthetic_frame(profile, "main"));
	return profile;
}

static void every_table_can_span_blocks(void **state)
{
	enum {
		ROWS = 70000
	};
	TK_AUTO(profile) struct tk_profile *profile = profile_of_threads(ROWS);
	struct tk_thread *thread = &profile->threads.items[ROWS - 1];
	TK_PUSH(profile->counters, {0});
	for (uint32_t i = 0; i < ROWS; i++) {
		TK_AUTO(free) char *name = tk_format("f%u", i);
		tk_stack_id stack = tk_stacks_add(&profile->stacks, (tk_stack_id){i},
						  tk_profile_synthetic_frame(profile, name));
		tk_samples_add(&thread->samples, (struct tk_sample){i, i / (ROWS - 9), stack});
		TK_PUSH(thread->markers, {i, TK_NO_TIME, .stack = stack, .first_field = i,
					  .field_count = i > 5, .category = TK_NO_CATEGORY});
		TK_PUSH(thread->fields, {.type = TK_FIELD_INTEGER, .integer = i});
		TK_PUSH(profile->counters.items[0].points, {i, i * 0.5});
	}
	thread->markers.items[7].first_field = 0;
	thread->markers.items[7].field_count = UINT16_MAX;
	assert_survives(profile, TK_STORE_ZSTD, 0);
}

static void data_that_packs_to_nothing_stays_within_the_limits(void **state)
{
	enum {
		SAMPLES = 200000,
		NAME_BYTES = 4 << 20
	};
	TK_AUTO(profile) struct tk_profile *profile = profile_of_threads(1);
	for (int64_t i = 0; i < SAMPLES; i++)
		tk_samples_add(&profile->threads.items[0].samples, (struct tk_sample){i * 1000000});
	TK_AUTO(free) char *name = TK_NEW(char, NAME_BYTES + 1);
	profile->command = tk_intern(profile, memset(name, 'a', NAME_BYTES));
	assert_in_range(assert_survives(profile, TK_STORE_ZSTD, 0), 1, SAMPLES / 2);
}

static struct tk_profile *read_fd(int fd)
{
	size_t size = (size_t)lseek(fd, 0, SEEK_CUR);
	TK_AUTO(free) char *bytes = TK_NEW(char, size);
	assert_int_equal(pread(fd, bytes, size, 0), size);
	struct tk_profile *profile;
	assert_success(tk_store_read(bytes, size, &profile));
	return profile;
}

static void many_appends_equal_one_save(void **state)
{
	for (uint64_t first = 0; first < 40; first++) {
		TK_AUTO(close) int fd = memfd_create("recording", 0);
		TK_AUTO(store_writer)
		struct tk_store_writer *writer = tk_store_writer_create(write_to_fd, &fd);
		TK_AUTO(profile) struct tk_profile *streamed = tk_profile_create();
		TK_AUTO(profile) struct tk_profile *kept = tk_profile_create();
		uint64_t seed = first, same_seed = first;
		for (int step = 0; step < 6; step++) {
			grow_profile(kept, &seed, 20);
			grow_profile(streamed, &same_seed, 20);
			assert_success(tk_store_append(writer, streamed));
			tk_profile_clear_events(streamed);
		}
		assert_success(tk_store_end(writer));
		assert_success(tk_profile_finish(kept));
		TK_AUTO(profile) struct tk_profile *loaded = read_fd(fd);
		assert_same_profile(kept, loaded, first);
	}
}

static size_t appended_bytes(struct tk_store_writer *writer, int fd, struct tk_profile *profile)
{
	off_t before = lseek(fd, 0, SEEK_CUR);
	assert_success(tk_store_append(writer, profile));
	tk_profile_clear_events(profile);
	return (size_t)(lseek(fd, 0, SEEK_CUR) - before);
}

static void a_flush_costs_only_what_changed(void **state)
{
	TK_AUTO(close) int fd = memfd_create("recording", 0);
	TK_AUTO(store_writer)
	struct tk_store_writer *writer = tk_store_writer_create(write_to_fd, &fd);
	TK_AUTO(profile) struct tk_profile *profile = profile_of_threads(5000);
	appended_bytes(writer, fd, profile);
	assert_int_equal(appended_bytes(writer, fd, profile), 0);

	profile->duration_ns = 3600500000000;
	assert_in_range(appended_bytes(writer, fd, profile), 1, 30);
	profile->threads.items[4321].end_ns = 3600500000000;
	assert_in_range(appended_bytes(writer, fd, profile), 1, 40);

	// A wait's weight follows from its duration, and its microseconds need no zeros.
	uint64_t seed = 1;
	for (size_t i = 0; i < 1000; i++) {
		struct tk_samples *samples = &profile->threads.items[i].samples;
		int64_t duration_ns = 1000 + (int64_t)random_below(&seed, 60000) * 1000;
		tk_samples_add(samples, (struct tk_sample){0, duration_ns, .state = TK_BLOCKED});
		tk_samples_set_value(samples, 0, 0, (double)duration_ns / 1e6);
	}
	assert_in_range(appended_bytes(writer, fd, profile), 1, 2100);
}

static void bare_frames_are_gone_once_named(void **state)
{
	TK_AUTO(profile) struct tk_profile *profile = profile_of_threads(1);
	tk_frame_id bare = tk_frames_add(&profile->frames, tk_frame_at(TK_NO_LIBRARY, 0x1234));
	TK_PUSH(profile->namings, {bare, tk_profile_synthetic_frame(profile, "named")});
	tk_stack_id stack = tk_stacks_add(&profile->stacks, (tk_stack_id){0}, bare);

	TK_AUTO(buffer) struct tk_buffer file = {0};
	assert_success(tk_store_save(profile, TK_STORE_ZSTD, &file));
	TK_AUTO(profile) struct tk_profile *loaded = NULL;
	assert_success(tk_store_read(file.data, file.size, &loaded));
	assert_int_equal(loaded->frames.rows.count, 2);
	assert_string_equal(
		tk_string(loaded, tk_func(loaded, tk_stack_frame(loaded, stack)->func)->name),
		"named");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(saving_and_loading_changes_nothing),
		cmocka_unit_test(every_table_can_span_blocks),
		cmocka_unit_test(data_that_packs_to_nothing_stays_within_the_limits),
		cmocka_unit_test(many_appends_equal_one_save),
		cmocka_unit_test(a_flush_costs_only_what_changed),
		cmocka_unit_test(bare_frames_are_gone_once_named),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
