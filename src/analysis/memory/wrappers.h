// Finds the function that wanted the memory, above a program's own wrappers of the allocator.
#pragma once

#include "analysis/result.h"

// As tk_find_own_rows(), but it also passes over wrappers. A wrapper has a name like an
// allocator's, and several callers. Below one, other such names and functions without a symbol are
// part of it. Free the result.
uint32_t *tk_find_allocating_rows(const struct tk_profile *profile, const struct tk_rows *rows);
