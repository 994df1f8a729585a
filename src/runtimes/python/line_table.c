// The three encodings of lines: co_lnotab, 3.10's co_linetable, and the location table of 3.11.
#include "runtimes/python/line_table.h"

#include "base/macros.h"

// Pairs of a step in the bytecode, and the step in lines that applies from there on.
TK_SIGSAFE static size_t search_steps(struct tk_python_line_search *search, const uint8_t *bytes,
				      size_t size)
{
	size_t at = 0;
	for (; at + 2 <= size; at += 2) {
		search->offset -= bytes[at];
		if ((search->is_done = search->offset < 0))
			break;
		search->line += (int8_t)bytes[at + 1];
	}
	return at;
}

// Pairs of a range's length, and the step in lines that applies to that range.
TK_SIGSAFE static size_t search_ranges(struct tk_python_line_search *search, const uint8_t *bytes,
				       size_t size)
{
	size_t at = 0;
	for (; at + 2 <= size && !search->is_done; at += 2) {
		if ((int8_t)bytes[at + 1] != INT8_MIN)
			search->line += (int8_t)bytes[at + 1];
		search->offset -= bytes[at];
		search->is_done = search->offset < 0;
	}
	return at;
}

// Six bits a byte, lowest first, with the sign in the lowest bit.
TK_INLINE int64_t signed_varint(const uint8_t *at, const uint8_t *end)
{
	uint64_t value = 0;
	for (unsigned shift = 0; at < end && shift < 36; shift += 6) {
		value |= (uint64_t)(*at & 63) << shift;
		if (!(*at++ & 64))
			break;
	}
	return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

// Only an entry's first byte has its top bit set. The rest of that byte is the entry's form, and
// its length in instructions.
TK_SIGSAFE static size_t search_locations(struct tk_python_line_search *search,
					  const uint8_t *bytes, size_t size, bool is_last)
{
	enum {
		SAME_LINE = 10,
		TWO_LINES_ON = 12,
		NO_COLUMNS = 13,
		LONG_FORM = 14,
	};
	size_t at = 0, end = is_last ? size : size - TK_PYTHON_LINE_ENTRY_BYTES + 1;
	for (; at < end && !search->is_done; at++) {
		if (!(bytes[at] & 0x80))
			continue;
		unsigned form = bytes[at] >> 3 & 15;
		if (form == NO_COLUMNS || form == LONG_FORM)
			search->line += signed_varint(bytes + at + 1, bytes + size);
		else if (form > SAME_LINE && form <= TWO_LINES_ON)
			search->line += form - SAME_LINE;
		search->offset -= 2 * (int64_t)((bytes[at] & 7) + 1);
		search->is_done = search->offset < 0;
	}
	return at;
}

TK_SIGSAFE size_t tk_python_line_search(struct tk_python_line_search *search, const uint8_t *bytes,
					size_t size, bool is_last)
{
	size_t used = search->minor <= 9    ? search_steps(search, bytes, size)
		      : search->minor == 10 ? search_ranges(search, bytes, size)
					    : search_locations(search, bytes, size, is_last);
	search->is_done |= is_last;
	return used;
}
