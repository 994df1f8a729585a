// Drops rows that nothing refers to.
#pragma once

#include "profile/profile.h"

// Drops the frames that no stack or thread uses, such as bare ones once they are named. The
// profile must be finished, and stays so.
void tk_profile_prune_frames(struct tk_profile *profile);
