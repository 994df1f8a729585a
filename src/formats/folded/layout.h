// Decides from the start of a file whether it holds folded stacks, and with how many counts.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// `head` is followed by a zero byte.
bool tk_folded_recognise(const char *head, size_t size);

enum tk_folded_counts {
	TK_FOLDED_ONE_COUNT,
	TK_FOLDED_TWO_COUNTS, // As difffolded.pl writes: before, then after.
	TK_FOLDED_UNCLEAR,    // A single line with two numbers: the first may be part of a name.
};

enum tk_folded_counts tk_folded_find_counts(const char *head, size_t size);
