// Lists the names that a user might have meant, for the message about one that does not exist.
#pragma once

#include "base/alloc.h"
#include "base/buffer.h"

struct tk_candidate {
	const char *name; // Borrowed.
	size_t distance;
	size_t order;
};

// Zeroed, it is empty.
struct tk_candidates {
	TK_ARRAY(struct tk_candidate) names;
	struct tk_buffer text;
};

// TK_AUTO(candidates) calls it.
void tk_candidates_release(struct tk_candidates *candidates);
#define tk_auto_candidates tk_candidates_release

// Repeated and empty names are ignored.
void tk_candidates_add(struct tk_candidates *candidates, const char *name);

// "'a', 'b' and 12 more", in the order added; "none" if there are none.
const char *tk_candidates_list(struct tk_candidates *candidates);
// "the nearest are 'a', 'b'", or "it has 'a', 'b'" if those are all; "it has none".
const char *tk_candidates_near(struct tk_candidates *candidates, const char *wanted);
