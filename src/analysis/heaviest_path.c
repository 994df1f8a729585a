// Finds where in a call tree a function costs the most.
#include "analysis/heaviest_path.h"

#include <math.h>

#include "analysis/timeline/paths.h"

static tk_function_path in_inverted_tree(const struct tk_result *result, const bool *functions)
{
	const struct tk_rows *rows = &result->rows;
	TK_AUTO(free) bool *contains = tk_rows_containing(rows, functions);
	const struct tk_leaf *best = NULL;
	bool best_is_root = false;
	for (const struct tk_leaf *leaf = result->leaves;
	     leaf < result->leaves + result->leaf_count; leaf++) {
		bool is_root = functions[rows->function[leaf->row]];
		if (contains[leaf->row] &&
		    (!best || is_root > best_is_root ||
		     (is_root == best_is_root && fabs(leaf->weight) > fabs(best->weight)))) {
			best = leaf;
			best_is_root = is_root;
		}
	}
	tk_function_path path = {0};
	for (uint32_t row = best ? best->row : TK_NONE; row != TK_NONE; row = rows->parent[row]) {
		TK_PUSH(path, rows->function[row]);
		if (functions[rows->function[row]])
			break;
	}
	return path;
}

// For each row, the outermost row of its stack that has one of the functions, or TK_NONE.
static uint32_t *outermost_calls(const struct tk_rows *rows, const bool *functions)
{
	uint32_t *calls = tk_realloc(NULL, rows->count, sizeof *calls);
	for (uint32_t row = 0; row < rows->count; row++) {
		uint32_t above = rows->parent[row] == TK_NONE ? TK_NONE : calls[rows->parent[row]];
		calls[row] = above == TK_NONE && functions[rows->function[row]] ? row : above;
	}
	return calls;
}

static tk_function_path in_plain_tree(const struct tk_result *result, const bool *functions)
{
	TK_AUTO(free) uint32_t *calls = outermost_calls(&result->rows, functions);
	TK_AUTO(paths) struct tk_paths paths = {0};
	TK_AUTO(map) struct tk_map known = {0};
	TK_ARRAY(double) totals = {0}; // For each path.
	for (size_t i = 0; i < result->leaf_count; i++) {
		uint32_t call = calls[result->leaves[i].row];
		if (call == TK_NONE)
			continue;
		uint32_t path = tk_paths_of_row(&paths, &known, &result->rows, TK_PATH_TOP, call);
		while (totals.count <= path)
			TK_PUSH(totals, 0);
		totals.items[path] += result->leaves[i].weight;
	}
	uint32_t best = TK_PATH_TOP;
	for (uint32_t path = 1; path < totals.count; path++)
		best = fabs(totals.items[path]) > fabs(totals.items[best]) ? path : best;
	free(totals.items);

	tk_function_path found = {0};
	for (uint32_t path = best; path != TK_PATH_TOP; path = tk_paths_parent(&paths, path))
		TK_PUSH(found, 0);
	for (size_t i = found.count; i--; best = tk_paths_parent(&paths, best))
		found.items[i] = tk_paths_function(&paths, best);
	return found;
}

tk_function_path tk_heaviest_path(const struct tk_result *result, const bool *functions,
				  bool inverted)
{
	return inverted ? in_inverted_tree(result, functions) : in_plain_tree(result, functions);
}
