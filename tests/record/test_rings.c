// Gives the ring reader's fuzz target seeded noise. It aborts unless the recording comes out whole.
#include <stdio.h>

#include "../check.h"
#include "fuzz_rings.h"

static void any_shared_memory_gives_a_whole_recording(void **state)
{
	for (unsigned seed = 0; seed < 60; seed++) {
		uint8_t noise[2000];
		unsigned next = seed;
		for (size_t i = 0; i < sizeof noise; i++)
			noise[i] = (uint8_t)(rand_r(&next) >> 8) % (i % 3 ? 256 : 48);
		fprintf(stderr, "\rseed %u ", seed);
		assert_int_equal(LLVMFuzzerTestOneInput(noise, sizeof noise), 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_shared_memory_gives_a_whole_recording)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
