// Brings a segment that an earlier tokay wrote up to date.
#pragma once

#include "profile/profile.h"

// Files from before the `kind` of a marker and the `summed` of a process said both with names. The
// segment has been read, but not yet checked.
void tk_store_upgrade(struct tk_profile *segment);
