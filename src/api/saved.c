// Writes a recording to the file that the program names.
#include "api/saved.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/error.h"

struct tk_saved tk_saved_map(int fd)
{
	struct stat status;
	if (fd < 0)
		return (struct tk_saved){0};
	void *bytes = fstat(fd, &status)
			      ? MAP_FAILED
			      : mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_SHARED, fd, 0);
	close(fd);
	return bytes == MAP_FAILED ? (struct tk_saved){0}
				   : (struct tk_saved){bytes, (size_t)status.st_size};
}

void tk_saved_release(struct tk_saved *saved)
{
	if (saved->bytes)
		munmap(saved->bytes, saved->size);
	*saved = (struct tk_saved){0};
}

// Closes `fd`, and returns 0 or an error number.
static int write_all(int fd, struct tk_saved saved)
{
	if (fd < 0)
		return errno;
	int failure = 0;
	for (size_t done = 0; done < saved.size && !failure;) {
		ssize_t written = write(fd, (const char *)saved.bytes + done, saved.size - done);
		if (written < 0 && errno != EINTR)
			failure = errno;
		done += (size_t)TK_MAX(written, (ssize_t)0);
	}
	return close(fd) && !failure ? errno : failure;
}

static int replace(struct tk_saved saved, const char *path)
{
	// Going past the limit would earn the program a SIGXFSZ.
	struct rlimit limit;
	if (!getrlimit(RLIMIT_FSIZE, &limit) && saved.size > limit.rlim_cur)
		return EFBIG;
	// If the path is a symbolic link, its target is replaced.
	char resolved[PATH_MAX], temporary[PATH_MAX];
	if (realpath(path, resolved))
		path = resolved;
	if (snprintf(temporary, sizeof temporary, "%s.XXXXXX", path) >= PATH_MAX)
		return ENAMETOOLONG;
	int fd = mkostemp(temporary, O_CLOEXEC);
	int failure = write_all(fd, saved);
	if (!failure && rename(temporary, path))
		failure = errno;
	if (failure && fd >= 0)
		unlink(temporary);
	return failure;
}

const char *tk_saved_write(struct tk_saved saved, const char *path)
{
	struct stat status;
	bool is_device = !stat(path, &status) && !S_ISREG(status.st_mode);
	int failure = is_device ? write_all(open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY), saved)
				: replace(saved, path);
	return failure ? tk_fail("%s: cannot write: %s", path, strerror(failure)) : NULL;
}
