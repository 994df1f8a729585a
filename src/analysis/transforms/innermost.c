// --innermost. Keeps the samples that are in F itself, or in platform code that F calls.
#include "analysis/own_code.h"
#include "analysis/transforms/transforms.h"

void tk_keep_innermost(struct tk_stage *stage, const bool *functions)
{
	uint32_t *map = tk_find_own_rows(stage->profile, &stage->rows, stage->hidden);
	for (uint32_t row = 0; row < stage->rows.count; row++)
		map[row] = map[row] != TK_NONE && functions[stage->rows.function[map[row]]]
				   ? row
				   : TK_NONE;
	tk_stage_move(stage, map);
}
