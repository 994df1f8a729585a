// Reads another process's memory by system call or, where a container filters that, from /proc.
#include "record/remote_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/uio.h>

#include "base/cleanup.h"

ssize_t tk_remote_read(pid_t task, uint64_t address, void *out, size_t size)
{
	struct iovec here = {out, size};
	struct iovec there = {(void *)(uintptr_t)address, size};
	ssize_t got = process_vm_readv(task, &here, 1, &there, 1, 0);
	if (got >= 0 || (errno != EPERM && errno != ENOSYS))
		return got;

	char path[32];
	snprintf(path, sizeof path, "/proc/%d/mem", task);
	TK_AUTO(close) int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd >= 0)
		return pread(fd, out, size, (off_t)address);
	errno = errno == ENOENT ? ESRCH : EPERM;
	return -1;
}
