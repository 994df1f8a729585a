// A bounded reader over bytes. It allocates nothing, so a signal handler may use it.
//
// A read past the end gives zero and marks the cursor failed, so one check covers a record.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/macros.h"

struct tk_cursor {
	const uint8_t *origin; // What offsets in error messages count from.
	const uint8_t *at;
	const uint8_t *end;
	bool failed;
};

TK_INLINE struct tk_cursor tk_cursor_over(const void *data, size_t size)
{
	const uint8_t *bytes = data;
	return (struct tk_cursor){.origin = bytes, .at = bytes, .end = size ? bytes + size : bytes};
}

TK_INLINE size_t tk_cursor_left(const struct tk_cursor *in)
{
	return (size_t)(in->end - in->at);
}

TK_INLINE size_t tk_cursor_offset(const struct tk_cursor *in)
{
	return (size_t)(in->at - in->origin);
}

// Steps over `size` bytes and returns where they start, or NULL if there are fewer.
TK_INLINE const uint8_t *tk_cursor_bytes(struct tk_cursor *in, uint64_t size)
{
	if (TK_UNLIKELY(in->failed || size > tk_cursor_left(in))) {
		in->failed = true;
		return NULL;
	}
	const uint8_t *start = in->at;
	if (size)
		in->at += size;
	return start;
}

// Splits off the next `size` bytes as a cursor of their own.
TK_INLINE struct tk_cursor tk_cursor_take(struct tk_cursor *in, uint64_t size)
{
	const uint8_t *start = in->at;
	tk_cursor_bytes(in, size);
	return (struct tk_cursor){
		.origin = in->origin, .at = start, .end = in->at, .failed = in->failed};
}

// Fixed-size numbers are little-endian.
#define TK_CURSOR_READER(name, type)                                      \
	TK_INLINE type tk_cursor_##name(struct tk_cursor *in)             \
	{                                                                 \
		type value = 0;                                           \
		const uint8_t *bytes = tk_cursor_bytes(in, sizeof value); \
		if (bytes)                                                \
			__builtin_memcpy(&value, bytes, sizeof value);    \
		return value;                                             \
	}
TK_CURSOR_READER(u8, uint8_t)
TK_CURSOR_READER(u16, uint16_t)
TK_CURSOR_READER(u32, uint32_t)
TK_CURSOR_READER(u64, uint64_t)
TK_CURSOR_READER(f64, double)
#undef TK_CURSOR_READER

TK_INLINE uint64_t tk_cursor_uleb(struct tk_cursor *in)
{
	uint64_t value = 0;
	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint8_t byte = tk_cursor_u8(in);
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return in->failed ? 0 : value;
	}
	in->failed = true;
	return 0;
}

TK_INLINE int64_t tk_cursor_sleb(struct tk_cursor *in)
{
	uint64_t value = 0;
	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint8_t byte = tk_cursor_u8(in);
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte & 0x80)
			continue;
		if ((byte & 0x40) && shift + 7 < 64)
			value |= UINT64_MAX << (shift + 7);
		return in->failed ? 0 : (int64_t)value;
	}
	in->failed = true;
	return 0;
}
