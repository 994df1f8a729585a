// Compares a stack with that of a loop's wait, function by function from the root.
#pragma once

#include "profile/profile.h"

// The frames of a stack, innermost first and without labels. TK_AUTO(call_path) frees it.
typedef TK_ARRAY(tk_stack_id) tk_call_path;

TK_INLINE void tk_auto_call_path(tk_call_path *path)
{
	free(path->items);
}

// Replaces what `out` held.
void tk_call_path_of(const struct tk_profile *profile, tk_stack_id stack, tk_call_path *out);

// `depth` counts from the root.
TK_INLINE tk_stack_id tk_call_at_depth(const tk_call_path *path, size_t depth)
{
	return path->items[path->count - 1 - depth];
}

// How many functions from the root a stack has in common with `wait`. If `callee` is not NULL, it
// gets the stack's next function, or none.
size_t tk_shared_depth(const struct tk_profile *profile, const tk_call_path *wait,
		       tk_stack_id stack, tk_func_id *callee);
