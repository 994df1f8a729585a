// A source map (ECMA-426), which leads from a place in generated JavaScript to one in its sources.
#pragma once

#include "base/error.h"

struct tk_source_map;

// Lines and columns count from 1.
struct tk_original_place {
	const char *file; // NULL if the place comes from no source.
	uint32_t line;
	uint32_t column;
};

// Relative paths in the map count from `folder`, which is empty or ends in a slash.
TK_MUST_USE struct tokay_error *tk_source_map_parse(const char *json, size_t size,
						    const char *folder, struct tk_source_map **out);
void tk_source_map_destroy(struct tk_source_map *map);

struct tk_original_place tk_source_map_find(const struct tk_source_map *map, uint32_t line,
					    uint32_t column);

// What the sources call a function that is `name` in the generated code, and whose parameters begin
// at that place. NULL if the map does not say.
const char *tk_source_map_function_name(const struct tk_source_map *map, const char *name,
					uint32_t line, uint32_t column);

// The path that a URL in a map, or of a map, stands for. Free it.
char *tk_source_map_path(const char *folder, const char *url);
