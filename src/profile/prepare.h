// Adds to a finished profile what reports need and no file has to hold.
#pragma once

#include "profile/profile.h"

// Gives it categories, pools, labels of processes and of waits' objects, packages and janks'
// culprits. This goes by the functions' names, so demangle them first. What the profile has already
// is kept, so an export opens as it was written. `category_rules` is as for
// tk_profile_categorize().
TK_MUST_USE struct tokay_error *tk_profile_prepare(struct tk_profile *profile,
						   const char *category_rules);
