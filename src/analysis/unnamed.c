// Finds the code in a profile that has no symbols.
#include "analysis/unnamed.h"

static int compare_sizes(const void *a, const void *b)
{
	const struct tk_unnamed_code *x = a, *y = b;
	if (x->self != y->self)
		return x->self > y->self ? -1 : 1;
	if (x->addresses != y->addresses)
		return x->addresses > y->addresses ? -1 : 1;
	return (x->library.i > y->library.i) - (x->library.i < y->library.i);
}

// `all` has an entry for each library, and then one for no library.
static tk_unnamed_list list_sorted(struct tk_unnamed_code *all, uint32_t libraries)
{
	tk_unnamed_list list = {0};
	for (uint32_t i = 0; i <= libraries; i++) {
		all[i].library.i = i < libraries ? i : TK_NONE;
		if (all[i].addresses || all[i].self > 0)
			TK_PUSH(list, all[i]);
	}
	if (list.count)
		qsort(list.items, list.count, sizeof *list.items, compare_sizes);
	return list;
}

tk_unnamed_list tk_find_unnamed(const struct tk_profile *profile)
{
	TK_AUTO(free) bool *in_stack = TK_NEW(bool, profile->frames.rows.count);
	for (uint32_t row = 0; row < profile->stacks.count; row++)
		in_stack[profile->stacks.frame[row].i] = true;

	uint32_t libraries = (uint32_t)profile->libraries.rows.count;
	TK_AUTO(free) struct tk_unnamed_code *all = TK_NEW(struct tk_unnamed_code, libraries + 1);
	for (size_t i = 0; i < profile->frames.rows.count; i++) {
		const struct tk_frame *frame = &profile->frames.rows.items[i];
		const struct tk_func *func = tk_func(profile, frame->func);
		uint32_t library = frame->library.i != TK_NONE ? frame->library.i : func->library.i;
		if (in_stack[i] && func->flags & TK_FUNC_UNNAMED)
			all[TK_MIN(library, libraries)].addresses++;
	}

	return list_sorted(all, libraries);
}

tk_unnamed_list tk_find_unnamed_costs(const struct tk_result *result)
{
	const struct tk_profile *profile = result->profile;
	uint32_t libraries = (uint32_t)profile->libraries.rows.count;
	TK_AUTO(free) struct tk_unnamed_code *all = TK_NEW(struct tk_unnamed_code, libraries + 1);
	for (size_t i = 0; profile->quality.unnamed && i < result->leaf_count; i++) {
		uint32_t function = result->rows.function[result->leaves[i].row];
		if (function >= profile->funcs.rows.count)
			continue;
		const struct tk_func *func = &profile->funcs.rows.items[function];
		if (func->flags & TK_FUNC_UNNAMED)
			all[TK_MIN(func->library.i, libraries)].self += result->leaves[i].weight;
	}
	return list_sorted(all, libraries);
}
