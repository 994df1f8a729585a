// A line of a perf map, in which a runtime names the code that it generates.
#pragma once

#include <stdint.h>
#include <stdlib.h>

#include "base/macros.h"

enum {
	TK_CODE_LINE_BYTES = 2048, // A longer line is cut.
};

// Reads "START SIZE name", whose numbers are hexadecimal. Returns the name, or NULL.
TK_INLINE const char *tk_perf_map_parse(const char *line, uint64_t *start, uint64_t *end)
{
	char *after_start, *name;
	*start = strtoull(line, &after_start, 16);
	*end = *start + strtoull(after_start, &name, 16);
	return name > after_start && *end > *start && *name == ' ' && name[1] ? name + 1 : NULL;
}
