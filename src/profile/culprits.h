// Says of each jank where its time went.
#pragma once

#include "profile/profile.h"

// The key of the field that a jank has if its turn never ended.
#define TK_UNFINISHED_KEY "unfinished"

// Gives each jank without a text one such as "parse, running": the program's function with most of
// its time, and the state that it was mostly in. Its stack becomes the heaviest such one. The
// profile has its categories already.
void tk_profile_name_culprits(struct tk_profile *profile);
