// Reaches another process's files through /proc.
#include "process/program_files.h"

#include <errno.h>
#include <fcntl.h>

#include "base/alloc.h"
#include "base/cleanup.h"

char *tk_program_path_from_here(pid_t pid, const char *path)
{
	TK_AUTO(free) char *link = tk_format("/proc/%d/%s", pid, *path == '/' ? "root" : "cwd/");
	return tk_format("%s%s", access(link, X_OK) ? "" : link, path);
}

bool tk_stat_program_file(pid_t pid, const char *path, struct stat *out)
{
	TK_AUTO(free) char *here = tk_program_path_from_here(pid, path);
	return !stat(here, out);
}

struct tokay_error *tk_read_program_file(pid_t pid, const char *path, int most_mb,
					 struct tk_buffer *out)
{
	TK_AUTO(free) char *here = tk_program_path_from_here(pid, path);
	struct stat file;
	if (stat(here, &file))
		return tk_error_os(errno, NULL, "cannot open");
	if (!S_ISREG(file.st_mode))
		return tk_error("it is not a regular file");
	if (file.st_size > (off_t)most_mb << 20)
		return tk_error("it is larger than %d MB", most_mb);
	TK_AUTO(close) int fd = open(here, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	size_t size = (size_t)file.st_size;
	ssize_t got = fd < 0 ? -1 : read(fd, tk_buffer_reserve(out, size), size);
	if (got < 0)
		return tk_error_os(errno, NULL, "cannot read");
	out->size += (size_t)got;
	return NULL;
}
