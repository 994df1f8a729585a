// Reads an input line by line.
//
//	struct tk_lines lines = {.in = in};
//	while (tk_lines_next(&lines))
//		TK_TRY(read_line(&lines));
#pragma once

#include "formats/input/input.h"
#include "formats/input/slice.h"

struct tk_lines {
	struct tk_input *in;
	// Without its LF or CRLF, and followed by a zero byte. The caller may change it; it lasts
	// until the next line is read.
	char *text;
	size_t length;
	uint64_t number;   // From 1.
	bool unterminated; // It is the last line, and has no newline.
};

// False at the end. A last line needs no newline, unless the input was cut, when it may not be
// whole. A line over the limit ends the input with an error, which tk_open() reports.
bool tk_lines_next(struct tk_lines *lines);

TK_INLINE struct tk_slice tk_lines_slice(const struct tk_lines *lines)
{
	return (struct tk_slice){lines->text, lines->text + lines->length};
}

// "line 12: MESSAGE"
TK_ERROR struct tokay_error *tk_lines_error(const struct tk_lines *lines, const char *format, ...)
	TK_PRINTF(2, 3);
