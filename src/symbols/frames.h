// Puts what a binary says of an address into a profile.
#pragma once

#include "profile/profile.h"
#include "symbols/binary.h"

// Appends the namings (see profile/naming.h) that give `frame` the calls in `resolved`.
void tk_name_frame(struct tk_profile *profile, tk_frame_id frame,
		   const struct tk_resolved *resolved);
