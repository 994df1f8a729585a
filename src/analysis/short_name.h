// A function's name without its arguments and templates.
#pragma once

#include "base/buffer.h"
#include "profile/profile.h"

enum tk_shortening {
	TK_WITHOUT_ARGUMENTS,
	TK_WITHOUT_TEMPLATES, // And without arguments.
};

// "void ns::f<int>(int) const" gives "ns::f<int>" or "ns::f". It replaces the buffer's contents.
const char *tk_short_name(struct tk_buffer *scratch, const char *name, enum tk_shortening how);

// --short-names: takes arguments and templates out of every function's name. Functions that nothing
// else tells apart become one. The profile is finished, and stays so.
void tk_profile_shorten_names(struct tk_profile *profile);
