// Gives the recorder's model lists of allocations, frees and samples in the kernel, and checks what
// the file then holds.
#include <inttypes.h>
#include <math.h>

#include "../check.h"
#include "../support/model_events.h"
#include "profile/kernel_time.h"
#include "profile/segments.h"
#include "record/model/streams.h"
#include "record/output/pauses.h"
#include "store/store.h"

enum {
	MALLOC = 1,
	MMAP = 2,
};

#define SAMPLE(ms, id, ...) EVENT(TK_EVENT_SAMPLE, ms, id, .sample = {.weight = 1, __VA_ARGS__})
#define ALLOCATE(ms, id, number, bytes) \
	SAMPLE(ms, id, .stream = MALLOC, .block = (number), .size = (bytes))
#define FREE(ms, id, number) EVENT(TK_EVENT_FREE, ms, id, .free = {MALLOC, number})

struct test {
	struct tk_recording recording;
	tk_pauses pauses;
	struct tk_store_writer *writer;
	struct tk_buffer file;
	size_t last_segment; // Its offset in the file.
};

static struct tokay_error *to_file(void *context, const void *data, size_t size)
{
	tk_buffer_put(context, data, size);
	return NULL;
}

static int set_up(void **state)
{
	struct test *test = *state = TK_NEW(struct test, 1);
	begin_model(&test->recording);
	struct tk_profile *profile = test->recording.profile;
	profile->start_unix_ns = 1;
	test->writer = tk_store_writer_create(to_file, &test->file);
	tk_recording_stream(&test->recording, "malloc", TK_STREAM_HEAP, 0);
	tk_recording_stream(&test->recording, "mmap", TK_STREAM_MAPPINGS, 0);
	tk_stacks_intern(&profile->stacks, TK_NO_STACK, tk_profile_synthetic_frame(profile, "f"));
	APPLY(&test->recording, FORK(0, 10, 1), EXEC(0, 10, "main"));
	return 0;
}

static int tear_down(void **state)
{
	struct test *test = *state;
	end_processes(&test->recording);
	tk_model_release(&test->recording);
	free(test->pauses.items);
	tk_store_writer_destroy(test->writer);
	tk_buffer_release(&test->file);
	free(test);
	return 0;
}

static void write_out(struct test *test)
{
	struct tk_profile *profile = test->recording.profile;
	profile->duration_ns = test->recording.now_ns;
	tk_profile_match_frees(profile);
	tk_pauses_apply(&test->pauses, &test->recording, false);
	assert_null(tk_store_append(test->writer, profile));
	tk_profile_clear_events(profile);
}

static void next_segment(struct test *test, int64_t ms)
{
	struct tk_recording *recording = &test->recording;
	recording->now_ns = ms * TK_MS;
	write_out(test);
	assert_null(tk_store_end(test->writer));
	tk_store_writer_destroy(test->writer);
	test->last_segment = test->file.size;
	test->writer = tk_store_writer_create(to_file, &test->file);

	TK_AUTO(profile) struct tk_profile *old = recording->profile;
	recording->profile = tk_profile_create();
	TK_AUTO(copier) struct tk_copier copier = {.from = old, .to = recording->profile};
	tk_segment_begin(&copier);
	tk_copy_stack(&copier, (tk_stack_id){0});
	for (size_t i = 0; i < recording->processes.count; i++) {
		struct tk_recorded_process *process = recording->processes.items[i];
		process->row = copier.process_rows.items[process->row];
		for (size_t k = 0; k < process->threads.count; k++)
			process->threads.items[k]->row =
				copier.thread_rows.items[process->threads.items[k]->row];
		tk_process_copy_blocks(process, &copier);
	}
}

// Each line is a thread, with its blocks as FUNCTION:BYTES@ALLOCATED-FREED. A * marks one that
// counts as no allocation.
static void assert_blocks_from(struct test *test, size_t offset, const char *expected)
{
	write_out(test);
	TK_AUTO(profile) struct tk_profile *profile = NULL;
	assert_null(tk_store_read(test->file.data + offset, test->file.size - offset, &profile));
	TK_AUTO(buffer) struct tk_buffer text = {0};
	for (size_t t = 0; t < profile->threads.count; t++) {
		const struct tk_thread *thread = &profile->threads.items[t];
		tk_buffer_printf(&text, "%" PRId64, thread->tid);
		for (size_t i = 0; i < thread->stream_samples.count; i++) {
			const struct tk_stream_sample *block = &thread->stream_samples.items[i];
			tk_func_id func = tk_stack_frame(profile, block->stack)->func;
			tk_buffer_printf(&text, " %s%s:%.0f@%" PRId64 "-",
					 block->inherited ? "*" : "",
					 tk_string(profile, tk_func(profile, func)->name),
					 tk_stream_sample_amount(block), block->time_ns / TK_MS);
			if (block->free_ns != TK_NO_TIME)
				tk_buffer_printf(&text, "%" PRId64, block->free_ns / TK_MS);
		}
		tk_buffer_byte(&text, '\n');
	}
	assert_string_equal(tk_buffer_string(&text), expected);
}

static void a_block_meets_its_free_in_the_same_write_or_a_later_one(void **state)
{
	struct test *test = *state;
	APPLY(&test->recording, ALLOCATE(1, 10, 1, 100), ALLOCATE(2, 10, 2, 200),
	      ALLOCATE(3, 10, 3, 300), FREE(4, 10, 1));
	write_out(test);
	APPLY(&test->recording, FORK(5, 11, 10), FREE(6, 11, 3));
	assert_blocks_from(test, 0, "10 f:100@1-4 f:200@2- f:300@3-6\n11\n");
}

static void a_free_may_arrive_before_its_block(void **state)
{
	struct test *test = *state;
	APPLY(&test->recording, FREE(5, 10, 1));
	write_out(test);
	APPLY(&test->recording, ALLOCATE(4, 10, 1, 100));
	assert_blocks_from(test, 0, "10 f:100@4-5\n");
}

static void streams_and_processes_number_their_blocks_apart(void **state)
{
	struct test *test = *state;
	APPLY(&test->recording, ALLOCATE(1, 10, 1, 100),
	      SAMPLE(2, 10, .stream = MMAP, .block = 1, .size = 200), FORK(3, 20, 10),
	      FREE(4, 20, 1), FREE(5, 10, 1));
	assert_blocks_from(test, 0, "10 f:100@1-5 f:200@2-\n20\n");
}

static void exec_frees_everything_and_exit_frees_nothing(void **state)
{
	struct test *test = *state;
	APPLY(&test->recording, ALLOCATE(1, 10, 1, 100), FREE(2, 10, 2), EXEC(3, 10, "main"),
	      ALLOCATE(4, 10, 1, 200), ALLOCATE(5, 10, 2, 300));
	tk_process_end(&test->recording, test->recording.processes.items[0], 6 * TK_MS);
	assert_blocks_from(test, 0, "10 f:100@1-3 f:200@4- f:300@5-\n");
}

static void the_rest_of_a_mapping_keeps_its_stack(void **state)
{
	struct test *test = *state;
	APPLY(&test->recording, ALLOCATE(1, 10, 1, 300),
	      SAMPLE(2, 10, .stream = MALLOC, .stack = TK_NO_STACK, .size = 200, .block = 2,
		     .rest_of = 1),
	      FREE(2, 10, 1));
	assert_blocks_from(test, 0, "10 f:300@1-2 *f:200@2-\n");
}

static void a_segment_keeps_the_old_blocks_that_are_still_live(void **state)
{
	struct test *test = *state;
	APPLY(&test->recording, FORK(0, 11, 10), ALLOCATE(1, 10, 1, 100), ALLOCATE(2, 10, 2, 200),
	      ALLOCATE(3, 11, 3, 300), EXIT(4, 11), FREE(5, 10, 1));
	next_segment(test, 10);
	next_segment(test, 20);
	APPLY(&test->recording, FREE(21, 10, 2), ALLOCATE(22, 10, 4, 400));
	assert_blocks_from(test, test->last_segment, "10 *f:200@0-1 f:400@2-\n11 *f:300@0-\n");
	assert_blocks_from(test, 0, "10 f:100@1-5 f:200@2-21 f:400@22-\n11 f:300@3-\n");
}

static void a_pause_keeps_only_the_blocks_that_outlive_it(void **state)
{
	struct test *test = *state;
	tk_pauses_set(&test->pauses, true, 10 * TK_MS);
	tk_pauses_set(&test->pauses, false, 20 * TK_MS);
	APPLY(&test->recording, ALLOCATE(1, 10, 1, 100), ALLOCATE(11, 10, 2, 200),
	      ALLOCATE(12, 10, 3, 300), FREE(13, 10, 1), FREE(14, 10, 2));
	assert_blocks_from(test, 0, "10 f:100@1-13 *f:300@12-\n");
}

static void memory_follows_the_live_blocks_and_not_the_time(void **state)
{
	struct test *test = *state;
	APPLY(&test->recording, ALLOCATE(1, 10, 1, 100));
	for (int64_t n = 2; n < 20000; n++) {
		// The last is of a block that a forked child has from its parent.
		APPLY(&test->recording, ALLOCATE(n * 1000, 10, n, 8), FREE(n * 1000, 10, n),
		      FREE(n * 1000, 10, -n));
		tk_profile_clear_events(test->recording.profile);
	}
	assert_in_range(test->recording.processes.items[0]->blocks.items[0].rows.count, 1, 1100);
	APPLY(&test->recording, FREE(20000000, 10, 1));
	assert_int_equal(test->recording.profile->frees.count, 1);
}

static void what_cannot_be_kept_is_counted(void **state)
{
	struct test *test = *state;
	APPLY(&test->recording, ALLOCATE(1, 12, 1, 100),
	      EVENT(TK_EVENT_SAMPLE, 2, 10, .sample = {.stream = MALLOC, .weight = NAN}),
	      SAMPLE(3, 10, .stream = 9));
	assert_int_equal(test->recording.profile->streams.items[0].lost, 2);
	assert_blocks_from(test, 0, "10\n");
}

static void an_event_of_a_thread_that_has_just_ended_stays_its_own(void **state)
{
	struct test *test = *state;
	uint32_t faults = tk_recording_stream(&test->recording, "page-faults", TK_STREAM_EVENT, 7);
	APPLY(&test->recording, FORK(1, 11, 10), EXIT(3, 11),
	      SAMPLE(2, 11, .stream = faults, .size = 7));
	tk_recording_add_unsampled_events(&test->recording, faults, 5);
	assert_blocks_from(test, 0, "10\n11 f:7@2-\n0 (unsampled):5@2-\n");
}

#define TICK(ms, id, how, where)                                                              \
	SAMPLE(ms, id, .timer = TK_TIMER_KERNEL_TICK, .clock_ns = (ms)*TK_MS, .entry = (how), \
	       .site = (where))
#define IN_KERNEL(id, where, frame) \
	EVENT(TK_EVENT_KERNEL_STACK, 0, id, .kernel_stack = {where, &(frame), 1})

static void the_kernels_stacks_share_the_time_of_the_tick_with_their_site(void **state)
{
	struct test *test = *state;
	struct tk_profile *profile = test->recording.profile;
	tk_frame_id copy = tk_kernel_frame_named(profile, "copy");
	tk_frame_id lock = tk_kernel_frame_named(profile, "lock");
	APPLY(&test->recording, IN_KERNEL(10, 1, copy), IN_KERNEL(10, 1, lock),
	      IN_KERNEL(11, 2, lock), TICK(4, 10, TK_IN_SYSTEM_CALL, 1),
	      TICK(8, 10, TK_IN_PAGE_FAULT, 2), TICK(12, 10, TK_IN_SYSTEM_CALL, 1),
	      IN_KERNEL(10, 1, copy), TICK(16, 10, TK_IN_SYSTEM_CALL, 1));
	TK_AUTO(buffer) struct tk_buffer text = {0};
	const struct tk_samples *samples = &profile->threads.items->samples;
	for (size_t row = 0; row < samples->count; row++) {
		for (tk_stack_id at = samples->stack[row]; at.i != TK_NONE;
		     at = profile->stacks.parent[at.i])
			tk_buffer_printf(
				&text, "%s ",
				tk_string(
					profile,
					tk_func(profile, tk_stack_frame(profile, at)->func)->name));
		tk_buffer_printf(&text, "%g\n", tk_sample_value(samples, row, 0));
	}
	assert_string_equal(tk_buffer_string(&text), "copy (system call) f 2\n"
						     "lock (system call) f 2\n"
						     "(page fault) f 4\n"
						     "lock (system call) f 4\n"
						     "copy (system call) f 4\n");
}

static void a_long_call_gets_its_time_only_if_the_thread_stayed_awake(void **state)
{
	struct test *test = *state;
	APPLY(&test->recording, FORK(0, 11, 10), TICK(100, 11, TK_IN_SYSTEM_CALL, 1),
	      SAMPLE(150, 10, .timer = TK_TIMER_KERNEL_TICK, .clock_ns = 100 * TK_MS,
		     .entry = TK_IN_SYSTEM_CALL, .stayed_awake = true));
	const struct tk_thread *threads = test->recording.profile->threads.items;
	assert_float_equal(tk_sample_value(&threads[0].samples, 0, 0), 100, 0);
	assert_int_equal(threads[0].samples.start_ns[0], 50 * TK_MS);
	assert_int_equal(tk_sample_duration_ns(&threads[0].samples, 0), 100 * TK_MS);
	assert_float_equal(tk_sample_value(&threads[1].samples, 0, 0), 4, 0);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
	const struct CMUnitTest tests[] = {
		TEST(a_block_meets_its_free_in_the_same_write_or_a_later_one),
		TEST(a_free_may_arrive_before_its_block),
		TEST(streams_and_processes_number_their_blocks_apart),
		TEST(exec_frees_everything_and_exit_frees_nothing),
		TEST(the_rest_of_a_mapping_keeps_its_stack),
		TEST(a_segment_keeps_the_old_blocks_that_are_still_live),
		TEST(a_pause_keeps_only_the_blocks_that_outlive_it),
		TEST(memory_follows_the_live_blocks_and_not_the_time),
		TEST(what_cannot_be_kept_is_counted),
		TEST(an_event_of_a_thread_that_has_just_ended_stays_its_own),
		TEST(a_long_call_gets_its_time_only_if_the_thread_stayed_awake),
		TEST(the_kernels_stacks_share_the_time_of_the_tick_with_their_site),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
