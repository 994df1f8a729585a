// Takes apart the first line of a sample in the text of `perf script`.
#pragma once

#include "formats/perf/syntax.h"

// perf pads its fields, which tells one number from another where little else does. A word's width
// is its length with the blanks before it.
enum {
	TK_PERF_ADDRESS_WIDTH = 16
};

// In lower case, as perf prints it.
bool tk_perf_is_hex(struct tk_slice word);

// False unless the line has a time. `exact` is whether that has as many decimals as perf prints.
bool tk_perf_parse_timed_header(struct tk_slice line, struct tk_perf_header *out, bool *exact);
// Any text passes for a header without a time, if only as a command.
void tk_perf_parse_timeless_header(struct tk_slice line, struct tk_perf_header *out);
