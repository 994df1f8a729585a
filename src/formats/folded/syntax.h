// Takes apart the lines of folded stacks: "main;parse (app.py:12);lex 34".
#pragma once

#include "base/alloc.h"
#include "formats/input/slice.h"

// Removes the last word of `line`, and the blanks around the rest, if that word is a count and
// something comes before it. The byte after `line` must be no digit.
bool tk_folded_take_count(struct tk_slice *line, double *count);

struct tk_folded_bracket {
	const char *at;
	size_t names_before;
};

// The frames of a stack. Zeroed, it is ready.
struct tk_folded_names {
	TK_ARRAY(struct tk_slice) names; // Outermost first; some may be empty.
	// How many of them come before the first bracket that is never closed. A stack that starts
	// with the same text but closes that bracket has other names from there on.
	size_t settled;
	TK_ARRAY(struct tk_folded_bracket) open[3]; // Private: for (, [ and {.
};

void tk_folded_names_release(struct tk_folded_names *names);

// Splits a stack at each ";" that is not part of a name, as it is in "<[u8; 32] as Hash>::hash",
// "put(Ljava/lang/Object;)V" and "Ljava/lang/String;::length". False if there are more than
// `max_names`. A zero byte ends the line that `stack` is in.
bool tk_folded_split(struct tk_slice stack, size_t max_names, struct tk_folded_names *out);

// Whether the ";" that `rest` starts with belongs to the name before it, whatever brackets are
// open.
bool tk_folded_name_goes_on(struct tk_slice rest);

struct tk_folded_frame {
	struct tk_slice name;
	struct tk_slice file;
	uint32_t line; // That was running; 0 if unknown.
	bool java;
	bool inlined;
};

// Separates a function's name from what profilers add to it.
struct tk_folded_frame tk_folded_parse_frame(struct tk_slice text);
