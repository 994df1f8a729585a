// Lists a stack's frames, and finds where two stacks diverge.
#include "profile/call_paths.h"

void tk_call_path_of(const struct tk_profile *profile, tk_stack_id stack, tk_call_path *out)
{
	out->count = 0;
	for (; stack.i != TK_NONE; stack = profile->stacks.parent[stack.i])
		if (!(tk_func(profile, tk_stack_frame(profile, stack)->func)->flags &
		      TK_FUNC_LABEL))
			TK_PUSH(*out, stack);
}

static tk_func_id func_at(const struct tk_profile *profile, const tk_call_path *path, size_t depth)
{
	return depth < path->count ? tk_stack_frame(profile, tk_call_at_depth(path, depth))->func
				   : TK_NO_FUNC;
}

size_t tk_shared_depth(const struct tk_profile *profile, const tk_call_path *wait,
		       tk_stack_id stack, tk_func_id *callee)
{
	TK_AUTO(call_path) tk_call_path own = {0};
	tk_call_path_of(profile, stack, &own);
	size_t depth = 0;
	while (depth < own.count &&
	       func_at(profile, &own, depth).i == func_at(profile, wait, depth).i)
		depth++;
	if (callee)
		*callee = func_at(profile, &own, depth);
	return depth;
}
