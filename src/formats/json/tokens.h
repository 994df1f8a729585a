// Turns JSON's numbers and escapes into their values.
#pragma once

#include "base/buffer.h"
#include "formats/input/limits.h"

TK_INLINE bool tk_json_is_digit(char byte)
{
	return (uint8_t)(byte - '0') < 10;
}

// Appends the text between a string's quotes. False if it has an unknown escape.
bool tk_json_unescape(struct tk_buffer *out, const char *text, size_t length);

const char *tk_json_scan_any_number(const char *text, double *number);

// Returns where the number ends. It is malformed if the byte before that is not a digit. One
// that is slow to convert adds TK_SLOW_PART_BYTES to `extra_bytes`.
TK_INLINE const char *tk_json_scan_number(const char *text, double *number, uint64_t *extra_bytes)
{
	static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
					1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};
	const char *at = text;
	uint64_t digits = 0;
	for (; tk_json_is_digit(*at); at++)
		digits = digits * 10 + (uint64_t)(*at - '0');
	ptrdiff_t decimals = 0;
	if (*at == '.') {
		for (at++; tk_json_is_digit(*at); at++, decimals++)
			digits = digits * 10 + (uint64_t)(*at - '0');
	}
	// Up to here both numbers are exact as doubles, so their quotient is rightly rounded.
	if (TK_UNLIKELY(at == text || at - text > 19 || digits >> 53 || (*at | 0x20) == 'e')) {
		*extra_bytes += TK_SLOW_PART_BYTES;
		return tk_json_scan_any_number(text, number);
	}
	*number = decimals ? (double)(int64_t)digits / powers[decimals] : (double)(int64_t)digits;
	return at;
}
