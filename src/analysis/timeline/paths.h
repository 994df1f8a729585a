// Gives each path of functions a number, which names a node in every tree that has it.
#pragma once

#include "analysis/result.h"
#include "base/map.h"

// The empty path, above the roots.
#define TK_PATH_TOP 0

// Zeroed, it holds only TK_PATH_TOP. A number never changes its meaning.
struct tk_paths {
	struct tk_map steps; // Entry N is path N + 1; its key is its parent and function.
};

void tk_paths_release(struct tk_paths *paths);
#define tk_auto_paths tk_paths_release

uint32_t tk_paths_child(struct tk_paths *paths, uint32_t parent, uint32_t function);

TK_INLINE bool tk_paths_have(const struct tk_paths *paths, uint32_t path)
{
	return path <= paths->steps.entries.count;
}

// These two are not for TK_PATH_TOP.
TK_INLINE uint32_t tk_paths_parent(const struct tk_paths *paths, uint32_t path)
{
	return (uint32_t)(paths->steps.entries.items[path - 1].key >> 32);
}

TK_INLINE uint32_t tk_paths_function(const struct tk_paths *paths, uint32_t path)
{
	return (uint32_t)paths->steps.entries.items[path - 1].key;
}

// Makes the paths name the same nodes in a later reading of a profile. Its own functions have kept
// their ids, but those that queries make up are numbered after them, and so have moved.
void tk_paths_remap(struct tk_paths *paths, const struct tk_profile *earlier,
		    const struct tk_profile *later);

// The path of a row's stack in the plain tree, under the path `base`. `known` remembers the answers
// for these rows, so that their common ancestors are visited once.
uint32_t tk_paths_of_row(struct tk_paths *paths, struct tk_map *known, const struct tk_rows *rows,
			 uint32_t base, uint32_t row);

// For each row, the number of its ancestors. Free it.
uint32_t *tk_rows_depths(const struct tk_rows *rows);
