// A function's name without its arguments and templates.
#pragma once

#include "base/buffer.h"

enum tk_shortening {
	TK_WITHOUT_ARGUMENTS,
	TK_WITHOUT_TEMPLATES, // And without arguments.
};

// "void ns::f<int>(int) const" gives "ns::f<int>" or "ns::f". It replaces the buffer's contents.
const char *tk_short_name(struct tk_buffer *scratch, const char *name, enum tk_shortening how);
