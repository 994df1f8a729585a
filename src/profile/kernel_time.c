// The frames that stand for time in the kernel.
#include "profile/kernel_time.h"

bool tk_profile_has_fault_frames(const struct tk_profile *profile)
{
	for (size_t i = 0; i < profile->funcs.rows.count; i++)
		if (!strcmp(tk_string(profile, profile->funcs.rows.items[i].name), TK_FAULT_NAME))
			return true;
	return false;
}
