// Finds each process's parent among a profile's processes.
#pragma once

#include "profile/profile.h"

// For each process, the index of its parent, or TK_NONE. Where a pid was used twice, the parent is
// the last to have started before the child, so there are no cycles. Free it.
uint32_t *tk_find_parent_processes(const struct tk_profile *profile);
