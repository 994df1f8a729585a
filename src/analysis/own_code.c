// Finds the innermost function of the program's own in each stack.
#include "analysis/own_code.h"

enum role {
	CODE,
	SKIPPED,
	UNKNOWN,
};

uint32_t *tk_find_own_rows(const struct tk_profile *profile, const struct tk_rows *rows,
			   const bool *hidden)
{
	uint32_t functions = tk_function_count(profile);
	TK_AUTO(free) uint8_t *roles = TK_NEW(uint8_t, functions);
	for (uint32_t id = 0; id < profile->funcs.rows.count; id++) {
		uint32_t flags = profile->funcs.rows.items[id].flags;
		roles[id] = flags & TK_FUNC_SYNTHETIC ? UNKNOWN
			    : flags & TK_FUNC_LABEL   ? SKIPPED
						      : CODE;
	}
	for (uint32_t id = 0; hidden && id < functions; id++)
		roles[id] = hidden[id] ? SKIPPED : roles[id];
	bool platform[TK_NO_CATEGORY + 1] = {0};
	for (size_t i = 0; i < profile->categories.count; i++)
		platform[i] = profile->categories.items[i].platform;

	uint32_t *own = tk_realloc(NULL, rows->count, sizeof *own);
	const uint32_t *parents = rows->parent, *function = rows->function;
	for (uint32_t row = 0, count = rows->count; row < count; row++) {
		uint8_t role = roles[function[row]];
		if (role == CODE && !platform[rows->category[row]])
			own[row] = row;
		else
			own[row] = role == UNKNOWN || parents[row] == TK_NONE ? TK_NONE
									      : own[parents[row]];
	}
	return own;
}

uint32_t tk_own_function_of(const struct tk_profile *profile, tk_stack_id stack)
{
	for (; stack.i != TK_NONE; stack = profile->stacks.parent[stack.i]) {
		tk_func_id func = tk_stack_frame(profile, stack)->func;
		uint32_t flags = tk_func(profile, func)->flags;
		if (flags & TK_FUNC_SYNTHETIC)
			break;
		if (!(flags & TK_FUNC_LABEL) &&
		    !profile->categories.items[profile->stacks.category[stack.i]].platform)
			return func.i;
	}
	return TK_NONE;
}
