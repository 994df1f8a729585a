// Brings a segment that an earlier tokay wrote up to date.
#pragma once

#include "profile/profile.h"

// For files that lack a marker's `kind` and a process's `summed`, derives both from names. The
// segment has been read, but not yet validated.
void tk_store_upgrade(struct tk_profile *segment);
