// Puts what a binary says of an address into a profile.
#pragma once

#include "profile/profile.h"
#include "symbols/binary.h"

// Appends to the profile's namings that `frame` is `resolved`.
void tk_name_frame(struct tk_profile *profile, tk_frame_id frame,
		   const struct tk_resolved *resolved);
