// Tells a recording from an imported profile.
#pragma once

#include "profile/profile.h"

// Whether tokay took the samples itself. An import that was saved as .tokay is no recording.
TK_INLINE bool tk_is_recording(const struct tk_profile *profile)
{
	for (size_t i = 0; i < profile->processes.count; i++)
		if (profile->processes.items[i].sampler.i)
			return true;
	return false;
}
