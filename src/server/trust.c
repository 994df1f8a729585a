// Whether the paths in a profile may be read.
#include "server/trust.h"

#include <pwd.h>
#include <sys/utsname.h>

// An imported profile that was saved as .tokay has no user name, so it is never trusted. A
// recording made with sudo has the name root.
static bool is_this_user(const char *name)
{
	const struct passwd *entry = getpwuid(geteuid());
	TK_AUTO(free) char *number = tk_format("%u", geteuid());
	return !strcmp(name, "root") || (entry && !strcmp(name, entry->pw_name)) ||
	       !strcmp(name, number);
}

bool tk_is_own_recording(const struct tk_profile *profile)
{
	struct utsname machine;
	return !strcmp(tk_string(profile, profile->format), "tokay") && !uname(&machine) &&
	       !strcmp(tk_string(profile, profile->host), machine.nodename) &&
	       is_this_user(tk_string(profile, profile->user));
}
