// What a user is shown first, before asking for anything.
#pragma once

#include "analysis/query.h"
#include "profile/profile.h"

// Whether it is a recording with the frames of a program in Python, JavaScript or Java, among those
// of its runtime. Its summary and its first view then have --fold-runtime.
bool tk_starts_with_runtime_folded(const struct tk_profile *profile);

// Adds that to a query which has no transform, and does not choose an implementation.
void tk_complete_first_query(const struct tk_profile *profile, struct tk_query *query);
