// Reads a small file of /proc with bare system calls.
#pragma once

#include <fcntl.h>

#include "agent/system/confinement.h"

// As much as fits. On failure, `text` is empty.
TK_INLINE void tk_read_text(const char *path, char *text, size_t size)
{
	long fd = tk_syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
	text[TK_MAX(fd < 0 ? 0 : tk_syscall(SYS_read, fd, text, size - 1), 0L)] = 0;
	if (fd >= 0)
		tk_syscall(SYS_close, fd);
}
