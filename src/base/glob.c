// Matches names against patterns with * and ?.
#include "base/glob.h"

#include "base/text.h"

bool tk_glob_matches(const char *glob, const char *name)
{
	if (*glob != *name && *glob != '*' && *glob != '?')
		return false;
	const char *end = name + strlen(name), *after_star = NULL, *retry = NULL;
	while (name < end) {
		if (*glob == '*') {
			after_star = ++glob;
			retry = name;
		} else if (*glob == '?') {
			glob++;
			tk_utf8_next(&name, end);
		} else if (*glob == *name) {
			glob++;
			name++;
		} else if (after_star) {
			glob = after_star;
			tk_utf8_next(&retry, end);
			name = retry;
		} else {
			return false;
		}
	}
	return !glob[strspn(glob, "*")];
}
