// Java's "modified UTF-8", which spells a character above U+FFFF as two surrogates of three bytes
// each. Nothing here allocates.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/macros.h"

// Rewrites the text as UTF-8, and returns its new size.
TK_INLINE size_t tk_from_modified_utf8(void *text, size_t size)
{
	uint8_t *start = text, *out = start;
	for (const uint8_t *at = start, *end = at + size; at < end;) {
		if (at[0] != 0xed || end - at < 6 || at[1] >> 4 != 0xa || at[3] != 0xed ||
		    at[4] >> 4 != 0xb) {
			*out++ = *at++;
			continue;
		}
		uint32_t high = (at[1] & 0xfU) << 6 | (at[2] & 0x3fU);
		uint32_t low = (at[4] & 0xfU) << 6 | (at[5] & 0x3fU);
		uint32_t character = 0x10000 + (high << 10 | low);
		*out++ = (uint8_t)(0xf0 | character >> 18);
		for (int shift = 12; shift >= 0; shift -= 6)
			*out++ = (uint8_t)(0x80 | (character >> shift & 0x3f));
		at += 6;
	}
	return (size_t)(out - start);
}
