// Finds the word that someone probably meant to type.
//
//	struct tk_nearest nearest = {.typed = "recrod"};
//	for (...)
//		tk_nearest_offer(&nearest, name);
//	if (nearest.word)
//		...
#pragma once

#include <stddef.h>

#include "base/error.h"

struct tk_nearest {
	const char *typed;
	const char *word; // The best so far, or NULL while none is close enough to suggest.
	size_t cost;
};

// `word` is kept, not copied. Of equally near words, the first wins.
void tk_nearest_offer(struct tk_nearest *nearest, const char *word);

// Gives the position of `text` in `choices`, which ends with NULL. Otherwise the usage error
// suggests the nearest and lists them all.
TK_MUST_USE struct tokay_error *tk_parse_choice(const char *text, const char *const *choices,
						int *out);
