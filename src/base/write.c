// Writes to a descriptor, however many calls that takes.
#include "base/write.h"

#include <errno.h>

struct tokay_error *tk_write_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = write(fd, (const char *)data + done, size - done);
		if (written > 0)
			done += (size_t)written;
		else if (!written || errno != EINTR)
			return tk_error_os(written ? errno : ENOSPC, NULL, "cannot write");
	}
	return NULL;
}
