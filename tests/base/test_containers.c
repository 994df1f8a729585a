// Arrays, arenas, indexes, and the profile's tables that are built on them.
#include <stdio.h>

#include "../check.h"
#include "base/hash.h"
#include "base/map.h"
#include "profile/profile.h"

static void an_array_may_be_pushed_its_own_item(void **state)
{
	TK_ARRAY(int) numbers = {0};
	TK_PUSH(numbers, 0);
	for (int i = 0; i < 1000; i++)
		TK_PUSH(numbers, numbers.items[i] + 1);
	assert_int_equal(numbers.items[1000], 1000);
	TK_CLEAR(numbers);
	assert_int_equal(numbers.count, 0);
}

static void arena_blocks_are_zeroed_aligned_and_apart(void **state)
{
	TK_AUTO(arena) struct tk_arena arena = {0};
	uint8_t *blocks[200];
	size_t sizes[TK_COUNT(blocks)];
	for (size_t i = 0; i < TK_COUNT(blocks); i++) {
		sizes[i] = tk_hash_u64(i) % (i % 10 ? 3000 : 100000);
		blocks[i] = tk_arena_alloc(&arena, sizes[i]);
		assert_int_equal((uintptr_t)blocks[i] % 8, 0);
		for (size_t k = 0; k < sizes[i]; k++)
			blocks[i][k] += (uint8_t)i;
	}
	for (size_t i = 0; i < TK_COUNT(blocks); i++)
		for (size_t k = 0; k < sizes[i]; k++)
			assert_int_equal(blocks[i][k], i);
}

static void an_index_gives_every_row_of_a_shared_hash(void **state)
{
	TK_AUTO(index) struct tk_index index = {0};
	for (uint32_t row = 0; row < 300; row++) {
		// These hashes fall in the last slots, so probes wrap around.
		struct tk_probe probe = tk_index_probe(&index, UINT32_MAX - row % 3);
		tk_index_add(&index, &probe, row);
	}
	uint32_t found = 0;
	struct tk_probe probe = tk_index_probe(&index, UINT32_MAX - 1);
	for (uint32_t row; tk_index_next(&index, &probe, &row); found++)
		assert_int_equal(row % 3, 1);
	assert_int_equal(found, 100);
}

static void a_map_agrees_with_an_array(void **state)
{
	TK_AUTO(map) struct tk_map map = {0};
	uint32_t expected[5000];
	memset(expected, 0xff, sizeof expected);
	for (uint32_t step = 0; step < 8000; step++) {
		uint64_t key = tk_hash_u64(step) % TK_COUNT(expected);
		uint32_t *slot = tk_map_slot(&map, key << 40);
		assert_int_equal(*slot, expected[key]);
		*slot = expected[key] = step;
	}
	for (uint64_t key = 0; key < TK_COUNT(expected); key++)
		assert_int_equal(tk_map_get(&map, key << 40), expected[key]);
}

static void equal_strings_have_equal_ids_and_never_move(void **state)
{
	TK_AUTO(profile) struct tk_profile *profile = tk_profile_create();
	assert_int_equal(tk_intern(profile, NULL).i, 0);
	tk_string_id main_id = tk_intern(profile, "main");
	const char *text = tk_string(profile, main_id);
	for (uint32_t i = 0; i < 40000; i++) {
		char name[16];
		snprintf(name, sizeof name, "%u", i % 20000);
		assert_int_equal(tk_intern(profile, name).i, 2 + i % 20000);
	}
	assert_ptr_equal(tk_string(profile, main_id), text);
	assert_int_equal(tk_strings_intern(&profile->strings, "mainly", 4).i, main_id.i);
	assert_int_equal(tk_strings_intern(&profile->strings, "main\0ly", 7).i, main_id.i);
	tk_string_id found;
	assert_false(tk_strings_find(&profile->strings, "mai", &found));
}

static void interning_finds_rows_that_were_added(void **state)
{
	TK_AUTO(profile) struct tk_profile *profile = tk_profile_create();
	struct tk_stack_table *stacks = &profile->stacks;
	tk_stack_id parent = TK_NO_STACK;
	for (uint32_t i = 0; i < 1000; i++)
		parent = (i % 3 ? tk_stacks_add : tk_stacks_intern)(stacks, parent,
								    (tk_frame_id){7});
	parent = TK_NO_STACK;
	for (uint32_t i = 0; i < 1000; i++) {
		parent = tk_stacks_intern(stacks, parent, (tk_frame_id){7});
		assert_int_equal(parent.i, i);
	}
}

static void every_field_tells_functions_and_frames_apart(void **state)
{
	TK_AUTO(profile) struct tk_profile *profile = tk_profile_create();
	const struct tk_func funcs[] = {
		{.name = {0}}, {.name = {1}}, {.library = {1}}, {.file = {1}},
		{.line = 1},   {.column = 1}, {.flags = 1},     {.distinction = 1},
	};
	const struct tk_frame frames[] = {
		{.address = 0}, {.address = 1}, {.library = {1}},    {.func = {1}},
		{.file = {1}},  {.line = 1},    {.inline_depth = 1}, {.category = 1},
	};
	for (size_t i = 0; i < 2 * TK_COUNT(funcs); i++) {
		size_t row = i % TK_COUNT(funcs);
		assert_int_equal(tk_funcs_intern(&profile->funcs, funcs[row]).i, row);
		assert_int_equal(tk_frames_intern(&profile->frames, frames[row]).i, row);
	}
}

static void sample_columns_appear_when_first_needed(void **state)
{
	struct tk_samples samples = {0};
	for (int i = 0; i < 100; i++)
		tk_samples_set_value(&samples, tk_samples_add(&samples, (struct tk_sample){0}), 0,
				     1);
	assert_true(!samples.duration_ns && !samples.state && !samples.values[0]);

	tk_samples_add(&samples, (struct tk_sample){.duration_ns = 5, .state = TK_IDLE});
	tk_samples_set_value(&samples, 100, 0, 2.5);
	for (int i = 0; i < 1000; i++)
		tk_samples_add(&samples, (struct tk_sample){0});
	for (size_t row = 0; row < samples.count; row++) {
		assert_int_equal(tk_sample_duration_ns(&samples, row), row == 100 ? 5 : 0);
		assert_int_equal(tk_sample_state(&samples, row), row == 100 ? TK_IDLE : TK_RUNNING);
		assert_true(tk_sample_value(&samples, row, 0) == (row == 100 ? 2.5 : 1));
	}
	tk_samples_release(&samples);
}

static void sorting_samples_is_stable_and_moves_every_column(void **state)
{
	for (uint32_t count = 0; count < 200; count++) {
		struct tk_samples samples = {0};
		for (uint32_t i = 0; i < count; i++) {
			int64_t start_ns = (int64_t)(tk_hash_pair(count, i) % 50);
			tk_samples_add(&samples, (struct tk_sample){start_ns, i, {i}, i % 4});
			tk_samples_set_value(&samples, i, 3, i);
		}
		tk_samples_sort(&samples);
		int64_t previous = -1;
		for (size_t row = 0; row < count; row++) {
			struct tk_sample sample = tk_sample_at(&samples, row);
			uint32_t i = sample.stack.i;
			assert_int_equal(sample.start_ns, tk_hash_pair(count, i) % 50);
			assert_true(sample.duration_ns == i && sample.state == i % 4);
			assert_true(tk_sample_value(&samples, row, 3) == i);
			assert_true(sample.start_ns * count + i > previous);
			previous = sample.start_ns * count + i;
		}
		tk_samples_release(&samples);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_array_may_be_pushed_its_own_item),
		cmocka_unit_test(arena_blocks_are_zeroed_aligned_and_apart),
		cmocka_unit_test(an_index_gives_every_row_of_a_shared_hash),
		cmocka_unit_test(a_map_agrees_with_an_array),
		cmocka_unit_test(equal_strings_have_equal_ids_and_never_move),
		cmocka_unit_test(interning_finds_rows_that_were_added),
		cmocka_unit_test(every_field_tells_functions_and_frames_apart),
		cmocka_unit_test(sample_columns_appear_when_first_needed),
		cmocka_unit_test(sorting_samples_is_stable_and_moves_every_column),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
