// Names the function that each jank's time went to.
#pragma once

#include "profile/profile.h"

// The key of the field that a jank has if its turn never ended.
#define TK_UNFINISHED_KEY "unfinished"

// Gives each jank without a text one such as "parse, running": the program's function with most of
// its time, and the state that it was mostly in. The marker gets that function's heaviest stack.
// The profile must have its categories.
void tk_profile_name_culprits(struct tk_profile *profile);
