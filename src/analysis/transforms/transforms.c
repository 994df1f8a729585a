// The table of transforms.
#include "analysis/transforms/transforms.h"

// --during and --outside have no row: they select samples, so their place in the order is free.
static const struct {
	void (*on_functions)(struct tk_stage *stage, const bool *functions);
	bool makes_one_root;
	struct tokay_error *(*on_text)(struct tk_stage *stage, const char *text);
	void (*on_all)(struct tk_stage *stage);
} transforms[TK_TRANSFORM_KINDS] = {
	[TK_FOCUS] = {.on_functions = tk_focus, .makes_one_root = true},
	[TK_FOCUS_CALLERS] = {.on_functions = tk_focus_callers, .makes_one_root = true},
	[TK_FOCUS_SELF] = {.on_functions = tk_focus_self, .makes_one_root = true},
	[TK_FOCUS_SUBTREE] = {.on_text = tk_focus_subtree},
	[TK_FOCUS_INVERTED] = {.on_text = tk_focus_inverted},
	[TK_FOCUS_CATEGORY] = {.on_text = tk_focus_category},
	[TK_MERGE] = {.on_functions = tk_merge},
	[TK_MERGE_NODE] = {.on_text = tk_merge_node},
	[TK_DROP] = {.on_functions = tk_drop},
	[TK_INNERMOST] = {.on_functions = tk_keep_innermost},
	[TK_COLLAPSE] = {.on_functions = tk_collapse},
	[TK_COLLAPSE_LIBRARY] = {.on_text = tk_collapse_library},
	[TK_COLLAPSE_RECURSION] = {.on_functions = tk_collapse_recursion},
	[TK_COLLAPSE_DIRECT_RECURSION] = {.on_functions = tk_collapse_direct_recursion},
	[TK_COLLAPSE_CYCLES] = {.on_all = tk_collapse_cycles},
	[TK_HIDE_PLATFORM] = {.on_all = tk_hide_platform},
	[TK_FOLD_RUNTIME] = {.on_all = tk_fold_runtime},
	[TK_NO_INLINE] = {.on_all = tk_fold_inlined},
};

struct tokay_error *tk_stage_transform(struct tk_stage *stage, const struct tk_transform *transform)
{
	__auto_type how = transforms[transform->kind];
	if (how.on_text)
		return how.on_text(stage, transform->argument);
	if (how.on_all)
		how.on_all(stage);
	if (how.on_functions) {
		TK_AUTO(free) bool *functions = NULL;
		TK_TRY(tk_stage_select(stage, transform->argument, &functions));
		if (how.makes_one_root)
			tk_join_namesakes(stage, functions);
		how.on_functions(stage, functions);
	}
	return NULL;
}
