// Takes apart the lines that `perf script` prints. Every field is optional, since -F chooses them,
// and names may hold spaces, digits and brackets.
#pragma once

#include <stdint.h>

#include "formats/input/slice.h"

enum {
	TK_PERF_ADDRESS_COLUMNS = 16
};

// "COMMAND PID/TID [CPU] TIME: PERIOD EVENT: REST"
struct tk_perf_header {
	struct tk_slice command;
	int64_t pid;
	int64_t tid;
	int64_t time_ns;
	double period;
	struct tk_slice event;
	struct tk_slice
		rest; // A tracepoint's fields, or the one frame of a sample with no call graph.
	bool has_tid;
	bool has_time;
	bool has_period;
};

// "ADDRESS SYMBOL+0xOFFSET (MODULE)"
struct tk_perf_frame {
	struct tk_slice address;
	struct tk_slice symbol; // Without its offset.
	struct tk_slice module;
};

// A header that is known by its time, or by a number before its event.
bool tk_perf_parse_header(struct tk_slice line, struct tk_perf_header *out);
// A header that is no more than "COMMAND TID", which much other text would pass for.
bool tk_perf_parse_bare_header(struct tk_slice line, struct tk_perf_header *out);

bool tk_perf_parse_frame(struct tk_slice line, struct tk_perf_frame *out);
// The frame that ends a header's `rest`.
bool tk_perf_parse_header_frame(struct tk_slice rest, struct tk_perf_frame *out);

// "  FILE:LINE", which -F +srcline puts under a frame. `number` is 0 where perf does not know.
bool tk_perf_parse_source(struct tk_slice line, struct tk_slice *file, uint32_t *number);

// Nothing but decimal digits.
bool tk_perf_parse_number(struct tk_slice word, uint64_t *out);
