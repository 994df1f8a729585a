// Draws the bytes from one sample to the next, from an exponential distribution. Every byte then
// has the same chance to be sampled, whatever the pattern of sizes, and a block of `size` bytes is
// sampled with probability 1 - exp(-size / interval).
//
// It uses integers alone: malloc must not raise or trap a floating-point exception.
#pragma once

#include <stdint.h>

#include "base/macros.h"

// SplitMix64. Any state will do.
TK_INLINE uint64_t tk_next_random(uint64_t *state)
{
	uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
	bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
	return bits ^ bits >> 31;
}

// -ln(bits / 2^64), with 32 bits after the point.
TK_INLINE uint64_t tk_negative_log(uint64_t bits)
{
	const uint64_t one = UINT64_C(1) << 32, ln_2 = UINT64_C(2977044472);
	int halvings = __builtin_clzll(bits | 1);
	uint64_t mantissa = (bits | 1) << halvings >> 32; // From 1/2 to 1.
	// -ln(m) = 2 (z + z^3/3 + z^5/5 + ...), where z = (1 - m) / (1 + m) is at most 1/3.
	uint64_t z = ((one - mantissa) << 32) / (one + mantissa), square = z * z >> 32, sum = 0;
#pragma GCC unroll 8
	for (uint64_t odd = 15; odd > 1; odd -= 2)
		sum = (sum + one / odd) * square >> 32;
	return (uint64_t)halvings * ln_2 + 2 * (z + (z * sum >> 32));
}

// At least 1. The allocation that reaches that many bytes is sampled.
TK_INLINE uint64_t tk_draw_gap(uint64_t *state, uint32_t interval)
{
	return (uint64_t)((__uint128_t)tk_negative_log(tk_next_random(state)) * interval >> 32) + 1;
}
