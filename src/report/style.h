// How text reports look where they are shown.
#pragma once

#include <stdbool.h>

#include "base/buffer.h"

struct tk_style {
	bool color;
	unsigned width; // In columns; 0 if lines may be of any length.
};

// An "ink" is the parameters of a terminal's SGR escape sequence, which sets colour and weight.
// NULL is plain text.
#define TK_BOLD "1"
#define TK_FAINT "2"
#define TK_RED "31"
#define TK_GREEN "32"
#define TK_YELLOW "33"
#define TK_CYAN "36"

// The ink nearest to a category's colour.
const char *tk_ink_of(const char *color);

// `text` must be safe for a terminal already.
void tk_put_inked(struct tk_buffer *out, struct tk_style style, const char *ink, const char *text);

// One line, made safe for a terminal and wrapped at its spaces.
void tk_put_line(struct tk_buffer *out, struct tk_style style, const char *ink, const char *format,
		 ...) TK_PRINTF(4, 5);

size_t tk_text_width(const char *text);
// How many of the text's first bytes fit in `width` columns.
size_t tk_text_fit(const char *text, size_t width);
