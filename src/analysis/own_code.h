// Finds the innermost function of the program's own in each stack.
#pragma once

#include "analysis/result.h"

// For each row, the nearest row at or above it that is the program's own: not in a platform
// category, not a label, and not among the `hidden` functions, which may be NULL. TK_NONE if there
// is none, or if the stack ends in "(unsampled)" or the like, and so is not known. Free it.
uint32_t *tk_find_own_rows(const struct tk_profile *profile, const struct tk_rows *rows,
			   const bool *hidden);

// The same for one of the profile's stacks, as it was recorded: the function, or TK_NONE.
uint32_t tk_own_function_of(const struct tk_profile *profile, tk_stack_id stack);
