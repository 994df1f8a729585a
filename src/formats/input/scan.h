// Takes prefixes, numbers and trailing parts off a slice, for lines whose names may hold any
// punctuation.
#pragma once

#include <ctype.h>
#include <stdint.h>

#include "formats/input/slice.h"

// Removes `prefix`, if `rest` starts with it.
TK_INLINE bool tk_slice_skip(struct tk_slice *rest, const char *prefix)
{
	bool found = tk_slice_starts_with(*rest, prefix);
	rest->start += found ? strlen(prefix) : 0;
	return found;
}

// Splits `text` at the last `separator`: it keeps what comes before, and `after` gets the rest. If
// there is none, nothing changes.
TK_INLINE bool tk_slice_split_last(struct tk_slice *text, const char *separator,
				   struct tk_slice *after)
{
	for (struct tk_slice before = *text; !tk_slice_is_empty(before); before.end--) {
		if (tk_slice_ends_with(before, separator)) {
			*after = (struct tk_slice){before.end, text->end};
			text->end = before.end - strlen(separator);
			return true;
		}
	}
	return false;
}

// Removes a decimal number, or a hexadecimal one after "0x", from the start of `rest`. False if
// there is none, or it does not fit.
TK_INLINE bool tk_slice_take_number(struct tk_slice *rest, uint64_t *out)
{
	struct tk_slice digits = *rest;
	unsigned base = tk_slice_skip(&digits, "0x") ? 16 : 10;
	const char *first = digits.start;
	uint64_t number = 0;
	for (; !tk_slice_is_empty(digits); digits.start++) {
		int byte = (uint8_t)*digits.start;
		if (!(base == 16 ? isxdigit(byte) : isdigit(byte)))
			break;
		int digit = isdigit(byte) ? byte - '0' : tolower(byte) - 'a' + 10;
		if (__builtin_mul_overflow(number, base, &number) ||
		    __builtin_add_overflow(number, digit, &number))
			return false;
	}
	if (digits.start == first)
		return false;
	*rest = digits;
	*out = number;
	return true;
}
