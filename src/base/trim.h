// Takes the blanks off both ends of a text, in place.
#pragma once

#include <string.h>

#include "base/macros.h"

TK_INLINE char *tk_trim(char *text)
{
	text += strspn(text, " \t");
	for (char *end = text + strlen(text); end > text && strchr(" \t", end[-1]);)
		*--end = '\0';
	return text;
}
