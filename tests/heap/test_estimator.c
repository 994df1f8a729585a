// The agent's gaps and the recorder's weights together estimate without bias.
#include <inttypes.h>
#include <math.h>

#include "../check.h"
#include "agent/heap/gaps.h"
#include "profile/streams.h"

enum {
	INTERVAL = 4096,
	SEED = 20240229,
};

static void the_logarithm_is_right_to_eight_places(void **state)
{
	uint64_t random = SEED;
	for (int i = 0; i < 10000; i++) {
		uint64_t bits = tk_next_random(&random) >> i % 40 | 1;
		assert_true(fabs(ldexp((double)tk_negative_log(bits), -32) +
				 log(ldexp((double)bits, -64))) < 2e-8);
	}
}

// Sizes that repeat with a period of the interval would fool a sampler with fixed gaps.
static void each_size_in_a_repeating_pattern_gets_its_true_bytes(void **state)
{
	static const uint64_t sizes[] = {1, 16, 111, 3968, 4096, 8192, 65536};
	const double rounds = 1000000;
	double estimates[TK_COUNT(sizes)] = {0};
	uint64_t random = SEED, left = tk_draw_gap(&random, INTERVAL);
	for (size_t call = 0; call < (size_t)rounds * TK_COUNT(sizes); call++) {
		uint64_t size = sizes[call % TK_COUNT(sizes)];
		if (size < left) {
			left -= size;
			continue;
		}
		left = tk_draw_gap(&random, INTERVAL);
		estimates[call % TK_COUNT(sizes)] += tk_sampling_weight(size, INTERVAL);
	}
	for (size_t i = 0; i < TK_COUNT(sizes); i++) {
		double deviation = sqrt(rounds * (tk_sampling_weight(sizes[i], INTERVAL) - 1));
		if (fabs(estimates[i] - rounds) > 3.5 * deviation + 1)
			fail_msg("seed %d: %.0f blocks of %" PRIu64 " bytes, and not %.0f +- %.0f",
				 SEED, estimates[i], sizes[i], rounds, deviation);
	}
}

// A short thread makes only its first draw, which must not favour its first allocation.
static void many_short_threads_add_up_to_their_true_bytes(void **state)
{
	const double threads = 1000000, weight = tk_sampling_weight(100, INTERVAL);
	double estimate = 0;
	for (uint64_t thread = 0; thread < (uint64_t)threads; thread++)
		estimate += tk_draw_gap(&(uint64_t){SEED + thread}, INTERVAL) <= 100 ? weight : 0;
	assert_true(fabs(estimate - threads) < 3.5 * sqrt(threads * (weight - 1)));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_logarithm_is_right_to_eight_places),
		cmocka_unit_test(each_size_in_a_repeating_pattern_gets_its_true_bytes),
		cmocka_unit_test(many_short_threads_add_up_to_their_true_bytes),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
