// The one check that every imported or stored profile passes before it is used.
#pragma once

#include "profile/profile.h"

// Part of tk_profile_finish(). Fails on the first index, time or value that is out of range.
TK_MUST_USE struct tokay_error *tk_profile_validate(const struct tk_profile *profile);
