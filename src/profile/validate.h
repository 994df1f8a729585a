// The one check that every imported or stored profile passes before it is used.
#pragma once

#include "profile/profile.h"

// Part of tk_profile_finish(). Fails on the first index, time or value that is out of range.
// `sorted` says that each thread's samples are in order, which makes it quicker.
TK_MUST_USE struct tokay_error *tk_profile_validate(const struct tk_profile *profile, bool sorted);
