// The fast ways of summing and grouping a long recording, against one piece at a time.
#include <math.h>

#include "analysis/sampling.h"
#include "analysis/totals.h"
#include "pictures.h"
#include "profile/prepare.h"

#define MS INT64_C(1000000)

enum {
	THREADS = 6,
	LIBRARIES = 45, // More than get the fastest way.
	OWN_STACKS = 150,
};

static tk_stack_id random_stack(struct tk_profile *profile, uint64_t *seed, uint32_t thread)
{
	TK_AUTO(buffer) struct tk_buffer names = {0};
	tk_buffer_printf(&names, "main thread%u", thread);
	for (uint32_t depth = random_below(seed, 3); depth--;) {
		uint32_t library = random_below(seed, LIBRARIES);
		tk_buffer_printf(&names, " f%u@lib%u.so", library, library);
	}
	return stack_of(profile, tk_buffer_string(&names));
}

// A thread has stacks of its own. The last ones have few samples, whose stacks are anywhere.
static struct tk_profile *random_recording(uint64_t seed)
{
	struct tk_profile *profile = empty_profile();
	for (uint32_t thread = 0; thread < THREADS; thread++) {
		add_thread(profile, thread % 2 ? "odd" : "even", "");
		bool is_sparse = thread >= THREADS - 2;
		tk_stack_id stacks[OWN_STACKS];
		for (size_t i = 0; i < OWN_STACKS; i++)
			stacks[i] =
				is_sparse
					? (tk_stack_id){random_below(&seed, profile->stacks.count)}
					: random_stack(profile, &seed, thread);
		struct tk_samples *samples = &profile->threads.items[thread].samples;
		for (int64_t ms = 0; ms < 900; ms += is_sparse ? 45 : 1) {
			struct tk_sample sample = {ms * MS, 0,
						   stacks[random_below(&seed, OWN_STACKS)]};
			if (!random_below(&seed, 8)) {
				sample.duration_ns = random_below(&seed, 40) * MS;
				sample.state = (enum tk_state)random_below(&seed, TK_STATE_COUNT);
			}
			sample.stack = random_below(&seed, 50) ? sample.stack : TK_NO_STACK;
			tk_samples_set_value(samples, tk_samples_add(samples, sample), 0,
					     random_below(&seed, 9) / 4.0);
		}
	}
	profile->processes.items[0].sampler = tk_intern(profile, "inside");
	assert_succeeds(tk_profile_finish(profile));
	assert_succeeds(tk_profile_prepare(profile, NULL));
	return profile;
}

// Checks that a leaf's rows show its stack, and gives the group above them.
static uint32_t group_above(const struct tk_result *result, struct tk_leaf leaf)
{
	const struct tk_rows *rows = &result->rows;
	uint32_t copy = leaf.row;
	for (uint32_t row = tk_result_row(result, leaf.stack); row != TK_NONE;
	     row = rows->parent[row]) {
		assert_int_equal(rows->function[copy], rows->function[row]);
		assert_int_equal(tk_result_origin(result, copy).i, row);
		assert_true(rows->parent[copy] < copy || rows->parent[copy] == TK_NONE);
		copy = rows->parent[copy];
	}
	assert_true(result->by ? rows->parent[copy] == TK_NONE : copy == TK_NONE);
	return result->by ? rows->function[copy] : TK_NONE;
}

static void check_result(const struct tk_result *result)
{
	size_t stacks = result->profile->stacks.count,
	       groups = tk_function_count(result->profile) + 1;
	// By group plus 1, and stack.
	TK_AUTO(free) double *differences = TK_NEW(double, groups *stacks);
	double left_out[TK_STATE_COUNT];
	tk_result_left_out(result, left_out);
	uint64_t samples = 0;
	for (uint32_t thread = 0; thread < THREADS; thread++) {
		struct tk_pieces pieces = tk_selection_pieces(result->selection, thread);
		pieces.states = TK_ALL_STATES;
		for (struct tk_piece piece; tk_pieces_next(&pieces, &piece);) {
			struct tk_sample sample = piece.sample;
			uint32_t row = tk_result_row(result, sample.stack);
			bool is_selected = result->selection->states >> sample.state & 1;
			if (!is_selected && (row != TK_NONE || !result->row_of_stack))
				left_out[sample.state] -= piece.weight;
			if (!is_selected || row == TK_NONE)
				continue;
			uint32_t group =
				tk_result_root(result, thread, sample.state, row, sample.start_ns);
			differences[(group + 1) * stacks + sample.stack.i] += piece.weight;
			samples += sample.state == TK_RUNNING && piece.weight;
		}
	}
	assert_true(result->leaf_count > 0);
	for (const struct tk_leaf *leaf = result->leaves;
	     leaf < result->leaves + result->leaf_count; leaf++)
		differences[(group_above(result, *leaf) + 1) * stacks + leaf->stack.i] -=
			leaf->weight;
	for (size_t i = 0; i < groups * stacks; i++)
		assert_true(fabs(differences[i]) < 1e-9);
	for (int state = 0; state < TK_STATE_COUNT; state++)
		assert_true(fabs(left_out[state]) < 1e-9);
	assert_int_equal(tk_count_samples(result), samples);
}

static void every_grouping_has_the_sums_of_its_pieces(void **state)
{
	static const char *const filters[] = {"--state running", "--range 100:800",
					      "--state running,blocked --range 3:700 --drop f7",
					      "--threads odd --merge main"};
	static const char *const groupings[] = {"", " --by thread", " --by process",
						" --by library", " --by state"};
	for (uint64_t seed = 1; seed <= 3; seed++) {
		TK_AUTO(profile) struct tk_profile *profile = random_recording(seed);
		for (size_t i = 0; i < TK_COUNT(filters) * TK_COUNT(groupings); i++) {
			TK_AUTO(free)
			char *flags = tk_format("%s%s", filters[i / TK_COUNT(groupings)],
						groupings[i % TK_COUNT(groupings)]);
			TK_AUTO(query) struct tk_query query = {0};
			assert_succeeds(read_flags(flags, &query));
			TK_AUTO(result) struct tk_result *result = NULL;
			assert_succeeds(tk_result_create(profile, &query, &result));
			check_result(result);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_grouping_has_the_sums_of_its_pieces),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
