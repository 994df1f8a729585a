// Counts the lines of a text format that cannot be read, so that none is skipped in silence.
#pragma once

#include "formats/input/lines.h"
#include "profile/profile.h"

// Zeroed, it has seen none.
struct tk_unread {
	uint64_t count;
	uint64_t first_number;
	char first_text[64];
};

// Call it before changing the line.
void tk_unread_add(struct tk_unread *unread, const struct tk_lines *lines);

// Adds the lines that `later` has counted.
void tk_unread_join(struct tk_unread *unread, const struct tk_unread *later);

// If there were any, adds a warning that quotes the first: "line 3 is left out: WHY".
void tk_unread_warn(const struct tk_unread *unread, struct tk_profile *profile, const char *why);
