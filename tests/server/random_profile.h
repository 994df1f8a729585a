// A seeded profile with some of everything that the viewer shows.
#pragma once

#include "profile/profile.h"

// It is finished. Every function claims to be in the file `source`.
struct tk_profile *random_profile(unsigned seed, const char *source);

// The next of a seeded series, below `limit`.
uint32_t random_below(uint64_t *state, uint32_t limit);
