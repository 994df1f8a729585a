// --no-inline. An inlined call's cost goes to the function that it was inlined into.
#include "analysis/transforms/transforms.h"

void tk_fold_inlined(struct tk_stage *stage)
{
	struct tk_rows rows = stage->rows;
	uint32_t *parent = tk_stage_new_parents(stage), *map = tk_stage_new_map(stage);
	for (uint32_t row = 0; row < rows.count; row++) {
		parent[row] = tk_mapped(map, rows.parent[row]);
		// An earlier transform may have made an inlined call the root. That one stays.
		bool folded = parent[row] != TK_NONE &&
			      tk_stack_frame(stage->profile, (tk_stack_id){row})->inline_depth;
		map[row] = folded ? parent[row] : row;
	}
	tk_stage_move(stage, map);
}
