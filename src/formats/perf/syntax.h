// Takes apart the lines that `perf script` prints. Every field is optional, since -F chooses them,
// and names may hold spaces, digits and brackets.
#pragma once

#include "formats/perf/header.h"

// "ADDRESS SYMBOL+0xOFFSET (MODULE)"
struct tk_perf_frame {
	struct tk_slice address;
	struct tk_slice symbol; // Without its offset.
	struct tk_slice module;
};

enum tk_perf_line_kind {
	TK_PERF_LINE_UNKNOWN,
	TK_PERF_LINE_BLANK,
	TK_PERF_LINE_COMMENT,
	TK_PERF_LINE_HEADER,          // Starts a sample. It may end in a frame.
	TK_PERF_LINE_POSSIBLE_HEADER, // As little as a command: a header only if frames follow.
	TK_PERF_LINE_DEFERRED,        // Heads the user frames of the samples that have its cookie.
	TK_PERF_LINE_FRAME,           // Of a call chain.
	TK_PERF_LINE_SOURCE,          // "FILE:LINE" of the frame above it.
	TK_PERF_LINE_TRAILER,         // Fields that follow a call chain, such as registers.
	TK_PERF_LINE_DETAIL,          // Source code, instructions or metrics, of no use here.
	TK_PERF_LINE_RECORD,          // Of --show-lost-events, --show-task-events and the like.
};

struct tk_perf_line {
	enum tk_perf_line_kind kind;
	struct tk_perf_header header;
	struct tk_perf_frame frame;
	bool has_frame;
	bool has_trailer;
	bool typical; // Hardly any program but perf would print it.
	struct tk_slice file;
	uint64_t number; // A source line, a cookie, or a count of lost samples; else 0.
};

// What the lines above say of the next.
struct tk_perf_context {
	bool timed;    // Some header had a time, so all have.
	bool in_chain; // No blank line or trailer has come since the last header or frame.
};

// `text` is followed by a byte that may be read.
void tk_perf_parse_line(struct tk_slice text, struct tk_perf_context context,
			struct tk_perf_line *out);

// Where the kernel leaves a sample's user frames for later, its call chain ends in a cookie.
bool tk_perf_parse_cookie(const struct tk_perf_frame *frame, uint64_t *cookie);
