// The search for markers: comma-separated terms, each a substring in any letter case.
//
// `text` looks in a marker's name, category, text and text fields. `key:text` looks only in its
// name, cat, thread, text or the field of that key. A marker is taken if it matches any such term,
// or there is none; and if it matches no term of the form `-key:text`.
//
// In double quotes, as in `name:"GC, minor"`, the text must be the whole value, in the same letter
// case. A backslash there takes the next character as it is.
#pragma once

#include "profile/profile.h"

// `text` may be NULL.
struct tk_marker_search *tk_marker_search_create(const struct tk_profile *profile,
						 const char *text);
void tk_marker_search_destroy(struct tk_marker_search *search);
TK_DEFINE_AUTO(marker_search, struct tk_marker_search)

bool tk_marker_search_takes(struct tk_marker_search *search, const struct tk_thread *thread,
			    const struct tk_marker *marker);
