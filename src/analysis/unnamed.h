// Finds the code in a profile that has no symbols.
#pragma once

#include "analysis/result.h"

struct tk_unnamed_code {
	tk_library_id library; // None for code outside every library, such as a JIT compiler's.
	uint32_t addresses;    // Distinct ones, in any stack.
	double self;           // Only from tk_find_unnamed_costs().
};

// Release it with free(list.items).
typedef TK_ARRAY(struct tk_unnamed_code) tk_unnamed_list;

// The library with most such addresses comes first.
tk_unnamed_list tk_find_unnamed(const struct tk_profile *profile);

// Those whose unnamed functions have self cost in the result, the costliest first.
tk_unnamed_list tk_find_unnamed_costs(const struct tk_result *result);
