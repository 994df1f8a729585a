// Holds the stacks of a query while its transforms work on them.
#include "analysis/transforms/stage.h"

#include "analysis/selector.h"

static bool is_hidden(struct tk_function function, enum tk_implementation implementation)
{
	if (implementation == TK_IMPLEMENTATION_MANAGED)
		return !(function.flags & (TK_FUNC_MANAGED | TK_FUNC_BOTH));
	// An address outside every library is taken for the code that a JIT made.
	return function.flags & TK_FUNC_MANAGED ||
	       (function.library.i == TK_NONE && !strncmp(function.name, "0x", 2));
}

struct tk_stage tk_stage_start(const struct tk_profile *profile, struct tk_rows rows,
			       enum tk_implementation implementation)
{
	uint32_t count = tk_function_count(profile);
	struct tk_stage stage = {
		.profile = profile,
		.rows = rows,
		.function_count = count,
		.hidden = TK_NEW(bool, count),
		.made = TK_NEW(bool, count),
	};
	for (uint32_t id = 0; implementation != TK_IMPLEMENTATION_ALL && id < count; id++)
		stage.hidden[id] = is_hidden(tk_function(profile, id), implementation);
	return stage;
}

void tk_stage_release(struct tk_stage *stage)
{
	free(stage->hidden);
	free(stage->made);
	free(stage->parent);
	free(stage->function);
	free(stage->row_of_stack);
	*stage = (struct tk_stage){0};
}

uint32_t *tk_stage_new_map(const struct tk_stage *stage)
{
	return tk_realloc(NULL, stage->rows.count, sizeof(uint32_t));
}

uint32_t *tk_stage_new_parents(struct tk_stage *stage)
{
	if (!stage->parent)
		stage->rows.parent = stage->parent = tk_stage_new_map(stage);
	return stage->parent;
}

uint32_t *tk_stage_new_functions(struct tk_stage *stage)
{
	if (!stage->function)
		stage->rows.function = stage->function = tk_stage_new_map(stage);
	return stage->function;
}

void tk_stage_move(struct tk_stage *stage, uint32_t *map)
{
	uint32_t *rows = stage->row_of_stack;
	if (!rows) {
		stage->row_of_stack = map;
		return;
	}
	for (uint32_t stack = 0, count = stage->rows.count; stack < count; stack++)
		rows[stack] = tk_mapped(map, rows[stack]);
	free(map);
}

struct tokay_error *tk_stage_absent(struct tk_stage *stage, struct tokay_error *error)
{
	if (!stage->absence)
		return error;
	tk_error_destroy(*stage->absence);
	*stage->absence = error;
	return NULL;
}

struct tokay_error *tk_stage_select(struct tk_stage *stage, const char *text, bool **out)
{
	bool absent;
	struct tokay_error *error = tk_select_among(stage->profile, stage->made, text,
						    &stage->regex_steps, &absent, out);
	if (!absent)
		return error;
	TK_TRY(tk_stage_absent(stage, error));
	*out = TK_NEW(bool, stage->function_count);
	return NULL;
}
