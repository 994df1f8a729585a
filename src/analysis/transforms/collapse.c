// --collapse, --collapse-recursion and --collapse-direct-recursion.
#include "analysis/transforms/transforms.h"

void tk_collapse(struct tk_stage *stage, const bool *functions)
{
	struct tk_rows rows = stage->rows;
	uint32_t *map = tk_stage_new_map(stage);
	for (uint32_t row = 0; row < rows.count; row++) {
		uint32_t above = tk_mapped(map, rows.parent[row]);
		map[row] = above != TK_NONE && functions[rows.function[above]] ? above : row;
	}
	tk_stage_move(stage, map);
}

// Each F replaces the F further out, if only functions flagged in `bridges` lie between the two.
// With NULL, any may.
static void replace_outer_calls(struct tk_stage *stage, const bool *functions, const bool *bridges)
{
	struct tk_rows rows = stage->rows;
	uint32_t *parent = tk_stage_new_parents(stage);
	TK_AUTO(free) uint32_t *last_call = tk_stage_new_map(stage);
	for (uint32_t row = 0; row < rows.count; row++) {
		uint32_t function = rows.function[row];
		uint32_t outer = tk_mapped(last_call, rows.parent[row]);
		parent[row] = rows.parent[row];
		if (!functions[function]) {
			last_call[row] = !bridges || bridges[function] ? outer : TK_NONE;
			continue;
		}
		last_call[row] = row;
		if (outer != TK_NONE)
			parent[row] = parent[outer];
	}
}

void tk_collapse_recursion(struct tk_stage *stage, const bool *functions)
{
	replace_outer_calls(stage, functions, NULL);
}

void tk_collapse_direct_recursion(struct tk_stage *stage, const bool *functions)
{
	replace_outer_calls(stage, functions, stage->hidden);
}
