// Which library or package each stack's cost is charged to, for --by library and --by package.
#pragma once

#include "analysis/result.h"

// For each of the profile's stacks, the function that stands for its group. `parents` are those of
// the transformed rows. Free it.
uint32_t *tk_code_groups(const struct tk_profile *profile, const uint32_t *parents,
			 enum tk_grouping by);
