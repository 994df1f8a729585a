// Whether the viewer may read the files that a profile names. A profile from someone else could
// name any file.
#pragma once

#include "profile/profile.h"

// True for a recording that this user made on this machine.
bool tk_is_own_recording(const struct tk_profile *profile);
