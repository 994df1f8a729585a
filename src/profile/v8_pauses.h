// Estimates the pauses of V8's garbage collector from samples, where no agent timed them.
#pragma once

#include "profile/profile.h"

// Adds a marker for each run of samples in the collector, to threads that have no GC markers yet.
// Call it once the frames have names.
void tk_profile_estimate_v8_pauses(struct tk_profile *profile);
