// A set of small numbers, as an array with a bit for each.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"

// An empty set for the numbers below `count`. Free it.
TK_INLINE uint64_t *tk_bits_create(size_t count)
{
	return TK_NEW(uint64_t, count / 64 + 1);
}

TK_INLINE bool tk_bits_have(const uint64_t *bits, uint32_t number)
{
	return bits[number / 64] >> number % 64 & 1;
}

// It has no branch, so an unpredictable condition costs nothing more.
TK_INLINE void tk_bits_add_if(uint64_t *bits, uint32_t number, bool condition)
{
	bits[number / 64] |= (uint64_t)condition << number % 64;
}

// Used in place of __builtin_popcount(), which is a library call unless the target has POPCNT.
TK_INLINE uint32_t tk_count_bits(uint32_t bits)
{
	bits -= bits >> 1 & 0x55555555;
	bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333);
	return ((bits + (bits >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
}
