// --hide-platform. A run of platform frames becomes its first, named for that frame's category.
#include "analysis/transforms/transforms.h"

void tk_hide_platform(struct tk_stage *stage)
{
	const struct tk_profile *profile = stage->profile;
	uint32_t first_name = tk_function_id(profile, TK_FUNCTION_CATEGORY, 0);
	bool platform[TK_NO_CATEGORY + 1] = {0};
	for (size_t i = 0; i < profile->categories.count; i++)
		stage->made[first_name + i] = platform[i] = profile->categories.items[i].platform;

	struct tk_rows rows = stage->rows;
	uint32_t *parent = tk_stage_new_parents(stage), *map = tk_stage_new_map(stage);
	uint32_t *function = tk_stage_new_functions(stage);
	TK_AUTO(free) uint32_t *run = tk_stage_new_map(stage); // The start of the run that is open.
	for (uint32_t row = 0; row < rows.count; row++) {
		uint32_t open = tk_mapped(run, rows.parent[row]);
		parent[row] = tk_mapped(map, rows.parent[row]);
		function[row] = rows.function[row];
		map[row] = row;
		if (stage->hidden[function[row]]) {
			run[row] = open;
		} else if (!platform[rows.category[row]]) {
			run[row] = TK_NONE;
		} else {
			map[row] = run[row] = TK_MIN(open, row);
			function[row] = first_name + rows.category[row];
		}
	}
	tk_stage_move(stage, map);
}
