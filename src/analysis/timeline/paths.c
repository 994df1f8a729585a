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
