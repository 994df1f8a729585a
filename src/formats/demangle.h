// Turns C++ and Rust symbols into the names that their authors wrote.
#pragma once

#include "profile/profile.h"

// Renames the functions, and the locks that have symbols. Functions that then differ in nothing, as
// the instances of a Rust generic do, become one, so function ids do not survive this. A name that
// cannot be read stays as it is. One thread at a time may call it.
void tk_profile_demangle(struct tk_profile *profile);

// The same for a list: each name that is mangled is freed and replaced.
void tk_demangle_names(char **names, size_t count);
