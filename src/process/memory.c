// Reads another process's memory by system call or, where a container filters that, from /proc.
#include "process/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/uio.h>

#include "base/cleanup.h"
#include "process/seccomp.h"
#include "unwind/cpu.h"

ssize_t tk_remote_read(pid_t task, uint64_t address, void *out, size_t size)
{
	if (!task) {
		errno = ESRCH;
		return -1;
	}
	struct iovec here = {out, size};
	struct iovec there = {(void *)(uintptr_t)address, size};
	ssize_t got = tk_optional_syscall(SYS_process_vm_readv, task, &here, 1UL, &there, 1UL, 0UL);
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

enum tk_runtime_code tk_remote_runtime_code(pid_t task, uint64_t address)
{
	// The page before may not be mapped.
	enum {
		REACH = 16,
		PAGE = 4096
	};
	uint8_t bytes[2 * REACH] = {0};
	uint64_t start = address - REACH, before = TK_MIN(address % PAGE, (uint64_t)REACH);
	if (tk_remote_read(task, start, bytes, sizeof bytes) <= 0 && before < REACH)
		tk_remote_read(task, address - before, bytes + REACH - before, REACH + before);
	return tk_cpu_is_trampoline(&(struct tk_window){start, start + sizeof bytes, bytes})
		       ? TK_CODE_TRAMPOLINE
		       : TK_CODE_OF_NO_RUNTIME;
}
