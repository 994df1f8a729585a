// Linked into the agent under qemu-user, whose mremap cannot map a file a second time. It keeps the
// shared memory's descriptor, and maps slots from that.
#include <fcntl.h>
#include <sys/mman.h>

#include "agent/session.h"

int real_memfd_create(const char *name, unsigned flags) __asm__("__real_memfd_create");
int wrap_memfd_create(const char *name, unsigned flags) __asm__("__wrap_memfd_create");

static int kept_fd;

int wrap_memfd_create(const char *name, unsigned flags)
{
	int fd = real_memfd_create(name, flags);
	kept_fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	return fd;
}

struct tk_slot *tk_session_map_slot(uint32_t index, struct tk_slot *address,
				    struct tk_slot *previous)
{
	void *slot = mmap(address, sizeof *address, PROT_READ | PROT_WRITE,
			  MAP_SHARED | (address ? MAP_FIXED : 0), kept_fd,
			  (off_t)tk_shared_bytes(index));
	return slot == MAP_FAILED ? NULL : slot;
}
