// Gives each path of functions a number.
#include "analysis/timeline/paths.h"

static uint64_t pair(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

void tk_paths_release(struct tk_paths *paths)
{
	tk_map_release(&paths->steps);
}

uint32_t tk_paths_child(struct tk_paths *paths, uint32_t parent, uint32_t function)
{
	uint32_t *path = tk_map_slot(&paths->steps, pair(parent, function));
	if (*path == TK_NONE)
		*path = (uint32_t)paths->steps.entries.count;
	return *path;
}

void tk_paths_remap(struct tk_paths *paths, const struct tk_profile *earlier,
		    const struct tk_profile *later)
{
	struct tk_paths moved = {0};
	for (uint32_t path = 1; tk_paths_have(paths, path); path++) {
		// A path whose function has gone keeps its place in the table, with a function id
		// that no profile has.
		uint32_t function = TK_NONE - path;
		if (tk_paths_function(paths, path) < tk_function_count(earlier)) {
			struct tk_function old =
				tk_function(earlier, tk_paths_function(paths, path));
			uint32_t id = tk_function_id(later, old.kind, old.index);
			function = id < tk_function_id(later, old.kind + 1, 0) ? id : function;
		}
		tk_paths_child(&moved, tk_paths_parent(paths, path), function);
	}
	tk_paths_release(paths);
	*paths = moved;
}

uint32_t tk_paths_of_row(struct tk_paths *paths, struct tk_map *known, const struct tk_rows *rows,
			 uint32_t base, uint32_t row)
{
	TK_ARRAY(uint32_t) unknown = {0};
	uint32_t path = TK_NONE;
	for (; row != TK_NONE && (path = tk_map_get(known, pair(base, row))) == TK_NONE;
	     row = rows->parent[row])
		TK_PUSH(unknown, row);
	if (path == TK_NONE)
		path = base;
	while (unknown.count) {
		row = unknown.items[--unknown.count];
		path = tk_paths_child(paths, path, rows->function[row]);
		*tk_map_slot(known, pair(base, row)) = path;
	}
	free(unknown.items);
	return path;
}

uint32_t *tk_rows_depths(const struct tk_rows *rows)
{
	uint32_t *depths = TK_NEW(uint32_t, rows->count);
	for (uint32_t row = 0; row < rows->count; row++)
		if (rows->parent[row] != TK_NONE)
			depths[row] = depths[rows->parent[row]] + 1;
	return depths;
}
