// The folder in /tmp where tokay keeps its sockets and caches.
#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/cleanup.h"

// A folder of this user's, which others may pass through but not list or change, or NULL. Free it.
static inline char *tk_runtime_folder(void)
{
	TK_AUTO(free) char *folder = tk_format("/tmp/tokay-%u", geteuid());
	if (!mkdir(folder, 0700))
		chmod(folder, 0711);
	struct stat status;
	if (lstat(folder, &status) || !S_ISDIR(status.st_mode) || status.st_uid != geteuid() ||
	    (status.st_mode & 0066))
		return NULL;
	return TK_TAKE(folder);
}
