// Whether the paths in a profile may be read, or could be anyone's choice.
#pragma once

#include "profile/profile.h"

// True for a recording that this user made on this machine.
bool tk_is_own_recording(const struct tk_profile *profile);
