// Counts the lines of a text format that cannot be read.
#include "formats/input/unread.h"

#include <inttypes.h>
#include <stdio.h>

void tk_unread_add(struct tk_unread *unread, const struct tk_lines *lines)
{
	if (unread->count++)
		return;
	unread->first_number = lines->number;
	// The end of a line is where its count or its library should be.
	size_t shown = TK_MIN(lines->length, sizeof unread->first_text - sizeof "...");
	snprintf(unread->first_text, sizeof unread->first_text, "%s%.*s",
		 shown < lines->length ? "..." : "", (int)shown,
		 lines->text + lines->length - shown);
}

void tk_unread_join(struct tk_unread *unread, const struct tk_unread *later)
{
	if (unread->count)
		unread->count += later->count;
	else
		*unread = *later;
}

void tk_unread_warn(const struct tk_unread *unread, struct tk_profile *profile, const char *why)
{
	if (unread->count == 1)
		tk_profile_warn(profile, "line %" PRIu64 " is left out: %s: '%s'",
				unread->first_number, why, unread->first_text);
	else if (unread->count)
		tk_profile_warn(profile,
				"%" PRIu64 " lines are left out; the first is line %" PRIu64
				": %s: '%s'",
				unread->count, unread->first_number, why, unread->first_text);
}
