// Matches names against patterns with * and ?, in time linear in the name's length.
#pragma once

#include "base/error.h"

enum {
	// Characters between two stars, where one of them is a ?.
	TK_GLOB_MOST_RUN = 256,
};

// Fails with a usage error if the glob is over that limit. Call it on a glob that a user wrote.
TK_MUST_USE struct tokay_error *tk_glob_check(const char *glob);

// Unlike fnmatch(), it treats brackets as literals, since names are full of them, and its ? takes a
// whole character whatever the locale. A glob that is over the limit matches nothing.
bool tk_glob_matches(const char *glob, const char *name);
