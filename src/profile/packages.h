// Tells from paths and names which package each function is from: a Python or npm package, a jar or
// Java package, a Rust crate or a Go module.
#pragma once

#include "profile/profile.h"

// Fills `profile->packages`. Names must be demangled already.
void tk_profile_find_packages(struct tk_profile *profile);

// The empty string if the function has none.
TK_INLINE tk_string_id tk_package_of(const struct tk_profile *profile, tk_func_id func)
{
	return func.i < profile->packages.count ? profile->packages.items[func.i]
						: (tk_string_id){0};
}
