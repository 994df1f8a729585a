// Gives frames their categories by rules on library and name, where a file has none of its own.
#pragma once

#include "profile/profile.h"

// The profile is finished, and stays so. `rules`, which may be NULL, come before the built-in
// ones. An error gives its line.
TK_MUST_USE struct tokay_error *tk_profile_categorize(struct tk_profile *profile,
						      const char *rules);

// Gives each stack the category of its innermost frame that has one, or that of a label above it.
// Finishing a profile does this.
void tk_profile_categorize_stacks(struct tk_profile *profile);

// Whether the file says which category all its code is in. There a frame without one takes its
// caller's, and the built-in rules do not apply.
bool tk_profile_has_own_categories(const struct tk_profile *profile);
