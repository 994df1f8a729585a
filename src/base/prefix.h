// Tests how a text starts.
#pragma once

#include <stdbool.h>
#include <string.h>

#include "base/macros.h"

TK_INLINE bool tk_starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

// The rest of `text`, or NULL if it starts otherwise. As with strchr(), the result is not const.
TK_INLINE char *tk_after_prefix(const char *text, const char *prefix)
{
	return tk_starts_with(text, prefix) ? (char *)text + strlen(prefix) : NULL;
}
