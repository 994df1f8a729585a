// --fold-runtime. Where a stack has managed frames, the native frames of the interpreter and of the
// system go, and their cost is their callers'. The program's own native code stays.
#include "analysis/transforms/transforms.h"
#include "base/prefix.h"
#include "base/text.h"

enum role {
	NATIVE,
	NODE_EVENT_LOOP, // It is a library of its own in some builds, and no platform to a C
			 // program.
	MANAGED,
	NO_CODE,
};

static uint8_t *find_roles(const struct tk_stage *stage)
{
	uint8_t *roles = TK_NEW(uint8_t, stage->function_count);
	for (uint32_t id = 0; id < stage->function_count; id++) {
		struct tk_function function = tk_function(stage->profile, id);
		// As "(stack changed while it was read)" does.
		bool stands_for_managed = function.kind == TK_FUNCTION_REAL &&
					  function.flags & TK_FUNC_SYNTHETIC &&
					  function.flags & TK_FUNC_BOTH;
		if (function.flags & TK_FUNC_MANAGED || stands_for_managed)
			roles[id] = MANAGED;
		else if (function.kind == TK_FUNCTION_REAL &&
			 function.flags & (TK_FUNC_LABEL | TK_FUNC_SYNTHETIC))
			roles[id] = NO_CODE;
		else if (tk_starts_with(tk_base_name(function.library_name), "libuv."))
			roles[id] = NODE_EVENT_LOOP;
	}
	return roles;
}

void tk_fold_runtime(struct tk_stage *stage)
{
	const struct tk_profile *profile = stage->profile;
	bool platform[TK_NO_CATEGORY + 1] = {0};
	for (size_t i = 0; i < profile->categories.count; i++)
		platform[i] = profile->categories.items[i].platform;
	TK_AUTO(free) uint8_t *roles = find_roles(stage);

	struct tk_rows rows = stage->rows;
	uint32_t *parent = tk_stage_new_parents(stage), *map = tk_stage_new_map(stage);
	// The nearest row at or above each that a managed callee would have as its caller.
	TK_AUTO(free) uint32_t *caller = tk_stage_new_map(stage);
	TK_AUTO(free) bool *in_managed = TK_NEW(bool, rows.count);
	for (uint32_t row = 0; row < rows.count; row++) {
		uint32_t above = rows.parent[row];
		uint8_t role = roles[rows.function[row]];
		bool folds =
			role == NODE_EVENT_LOOP || (role == NATIVE && platform[rows.category[row]]);
		in_managed[row] = role == MANAGED || (above != TK_NONE && in_managed[above]);
		parent[row] = in_managed[row] ? tk_mapped(caller, above) : above;
		caller[row] = folds ? tk_mapped(caller, above) : row;
		map[row] = in_managed[row] ? caller[row] : row;
	}
	tk_stage_move(stage, map);
}
