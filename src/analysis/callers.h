// Finds the callers through which most of a function's cost is reached. A small helper says little
// without them.
#pragma once

#include "analysis/sums.h"

enum {
	TK_MOST_CALLERS = 3,
};

// Functions of the program's own, the nearest first.
struct tk_callers {
	uint32_t functions[TK_MOST_CALLERS];
	uint32_t count;
};

// `own_rows` is from tk_find_own_rows(). `leaves` holds the stacks behind the cost, and may hold
// others. This takes it over.
struct tk_callers tk_find_callers(const struct tk_profile *profile, const struct tk_rows *rows,
				  const uint32_t *own_rows, uint32_t function, tk_leaves leaves);
