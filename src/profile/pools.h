// Groups threads that do one job into pools.
#pragma once

#include "profile/profile.h"

// Gives a pool to each thread that has none and shares its job with another: by its name without
// the worker's number or, if the program did not name it, by the function that it was started on.
// The profile has its categories already.
void tk_profile_find_pools(struct tk_profile *profile);
