// --focus, --focus-callers and --focus-self.
#include "analysis/transforms/transforms.h"
#include "base/map.h"

void tk_join_namesakes(struct tk_stage *stage, bool *functions)
{
	const struct tk_profile *profile = stage->profile;
	TK_AUTO(map) struct tk_map first_of_name = {0};
	TK_AUTO(free) uint32_t *joined = NULL; // 0 for a function that stays as it is.
	for (uint32_t id = 0; id < profile->funcs.rows.count; id++) {
		if (!functions[id])
			continue;
		// Those that --implementation hides must stay apart from those that it shows.
		uint64_t key =
			(uint64_t)profile->funcs.rows.items[id].name.i << 1 | stage->hidden[id];
		uint32_t *first = tk_map_slot(&first_of_name, key);
		if (*first == TK_NONE) {
			*first = id;
			continue;
		}
		uint32_t all = tk_function_id(profile, TK_FUNCTION_NAMESAKES, *first);
		joined = joined ? joined : TK_NEW(uint32_t, stage->function_count);
		joined[*first] = joined[id] = all;
		functions[all] = stage->made[all] = true;
		stage->hidden[all] = stage->hidden[id];
	}
	if (!joined)
		return;
	struct tk_rows rows = stage->rows;
	uint32_t *function = tk_stage_new_functions(stage);
	for (uint32_t row = 0; row < rows.count; row++) {
		uint32_t old = rows.function[row];
		function[row] = joined[old] ? joined[old] : old;
	}
}

void tk_focus(struct tk_stage *stage, const bool *functions)
{
	struct tk_rows rows = stage->rows;
	uint32_t *parent = tk_stage_new_parents(stage), *map = tk_stage_new_map(stage);
	for (uint32_t row = 0; row < rows.count; row++) {
		parent[row] = tk_mapped(map, rows.parent[row]);
		bool inside = (parent[row] != TK_NONE) | functions[rows.function[row]];
		map[row] = inside ? row : TK_NONE;
	}
	tk_stage_move(stage, map);
}

void tk_focus_callers(struct tk_stage *stage, const bool *functions)
{
	struct tk_rows rows = stage->rows;
	uint32_t *map = tk_stage_new_map(stage);
	for (uint32_t row = 0; row < rows.count; row++) {
		uint32_t own = functions[rows.function[row]] ? row : TK_NONE;
		map[row] = TK_MIN(tk_mapped(map, rows.parent[row]), own);
	}
	tk_stage_move(stage, map);
}

void tk_focus_self(struct tk_stage *stage, const bool *functions)
{
	struct tk_rows rows = stage->rows;
	uint32_t *parent = tk_stage_new_parents(stage), *map = tk_stage_new_map(stage);
	for (uint32_t row = 0; row < rows.count; row++) {
		uint32_t function = rows.function[row];
		bool stepped_over = stage->hidden[function] && !functions[function];
		parent[row] = stepped_over ? tk_mapped(map, rows.parent[row]) : TK_NONE;
		map[row] = functions[function] || parent[row] != TK_NONE ? row : TK_NONE;
	}
	tk_stage_move(stage, map);
}
