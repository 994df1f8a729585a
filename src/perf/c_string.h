// Reads the zero-terminated texts in perf's records and sections.
#pragma once

#include "base/cursor.h"

// Steps over a text and its zero byte. If there is no such byte, it fails `in` and gives "".
TK_INLINE const char *tk_take_c_string(struct tk_cursor *in)
{
	size_t left = tk_cursor_left(in);
	const char *text =
		(const char *)tk_cursor_bytes(in, (left ? strnlen((const char *)in->at, left) : 0) + 1);
	return text ? text : "";
}
