// Finds where in a call tree a function costs the most, without making the tree.
#pragma once

#include "analysis/result.h"

// Release it with free(path.items).
typedef TK_ARRAY(uint32_t) tk_function_path;

// The functions from a root to the heaviest node of any flagged function; empty if no sample has
// one. In an inverted tree, that is the function's root if it has one, and otherwise the node that
// its heaviest stack gives it.
tk_function_path tk_heaviest_path(const struct tk_result *result, const bool *functions,
				  bool inverted);
