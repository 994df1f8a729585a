// What a runtime says of the code that it generates: lines of a perf map, and the records that
// carry them through a process's code ring.
#pragma once

#include <stdlib.h>

#include "wire/ring.h"

enum {
	TK_CODE_RING_BYTES = 4 << 20,
	TK_CODE_LINE_BYTES = 2048, // A longer line is cut.
};

enum tk_code_record_kind {
	TK_CODE_LINE = TK_RECORD_PADDING + 1,
	TK_CODE_INHERITED, // The process was forked from the image `number`, and has its code.
};

struct tk_code_record {
	struct tk_record record;
	uint64_t time_ns;
	uint64_t number;
	char text[];
};

// Reads "START SIZE name", whose numbers are hexadecimal. Returns the name, or NULL.
TK_INLINE const char *tk_perf_map_parse(const char *line, uint64_t *start, uint64_t *end)
{
	char *after_start, *name;
	*start = strtoull(line, &after_start, 16);
	*end = *start + strtoull(after_start, &name, 16);
	return name > after_start && *end > *start && *name == ' ' && name[1] ? name + 1 : NULL;
}
