// The value of an option that names a folder to search, and may repeat.
#include "cli/folders.h"

#include <errno.h>
#include <fcntl.h>

struct tokay_error *tk_folders_add(struct tk_folders *folders, const char *path)
{
	TK_AUTO(close) int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		return tk_error_os(errno, path, "cannot search");
	TK_RESERVE(folders->paths, folders->paths.count + 2);
	folders->paths.items[folders->paths.count++] = path;
	folders->paths.items[folders->paths.count] = NULL;
	return NULL;
}

void tk_folders_release(struct tk_folders *folders)
{
	TK_CLEAR(folders->paths);
}
