// Removes what is private from a profile that is to be shared.
#pragma once

#include "profile/profile.h"

// Gives a finished copy with the same numbers, but without command lines, host and user names,
// folders in a home, URLs, warnings, or the text of markers. `home` is a further home folder, or
// NULL. The texts that go whole are cleared in `profile` too.
TK_MUST_USE struct tokay_error *tk_strip_private(struct tk_profile *profile, const char *home,
						 struct tk_profile **out);
