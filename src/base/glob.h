// Matches names against patterns with * and ?.
#pragma once

#include <stdbool.h>

// Unlike fnmatch(), it takes brackets as they are, since names are full of them, and its ? takes a
// whole character whatever the locale.
bool tk_glob_matches(const char *glob, const char *name);
