// Takes apart the first line of a sample in the text of `perf script`.
#pragma once

#include "formats/input/slice.h"

// "COMMAND PID/TID [CPU] TIME: PERIOD EVENT: REST"
struct tk_perf_header {
	struct tk_slice command;
	int64_t pid;
	int64_t tid;
	int64_t time_ns;
	double period;
	struct tk_slice event;
	// A tracepoint's fields, and the one frame of a sample with no call chain.
	struct tk_slice rest;
	bool has_tid;
	bool has_time;
};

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
