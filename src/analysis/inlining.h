// Tells which calls the compiler inlined.
#pragma once

#include "analysis/result.h"

// Whether a row of the result shows a call that was inlined into its caller.
bool tk_row_is_inlined(const struct tk_result *result, uint32_t row);

enum tk_inlining {
	TK_CALLED = 1,  // The function has a frame of its own somewhere in the profile.
	TK_INLINED = 2, // It is inlined somewhere.
};

// Those flags, for each function that results speak of. Free it.
uint8_t *tk_find_inlining(const struct tk_profile *profile);
