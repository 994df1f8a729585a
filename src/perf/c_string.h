// Reads the zero-terminated texts in perf's records and sections.
#pragma once

#include "base/cursor.h"

// Steps over a text and its zero byte. If there is no such byte, it fails `in` and gives "".
TK_INLINE const char *tk_take_c_string(struct tk_cursor *in)
{
	const char *text = (const char *)in->at;
	while (tk_cursor_u8(in))
		continue;
	return in->failed || !text ? "" : text;
}
