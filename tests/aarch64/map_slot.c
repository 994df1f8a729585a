// Linked into the agent under qemu-user, whose mremap cannot map a file a second time. It keeps the
// shared memory's descriptor, and maps more from that.
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "agent/session/session.h"

int real_session_open(void) __asm__("__real_tk_session_open");
int wrap_session_open(void) __asm__("__wrap_tk_session_open");

static int kept_fd;
static struct {
	const void *address;
	size_t offset;
} mapped[1024];
static _Atomic size_t mapped_count;

int wrap_session_open(void)
{
	int fd = real_session_open();
	kept_fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	return fd;
}

static size_t offset_of(const void *anchor)
{
	for (size_t i = mapped_count; i--;)
		if (mapped[i].address == anchor)
			return mapped[i].offset;
	return anchor == tk_session.first_slot
		       ? tk_shared_bytes(0)
		       : (size_t)((char *)anchor - (char *)tk_session.shared);
}

void *tk_memory_map_more(const void *anchor, size_t distance, size_t size, void *place)
{
	size_t offset = offset_of(anchor) + distance, index = mapped_count++ % TK_COUNT(mapped);
	void *more = mmap(place, size, PROT_READ | PROT_WRITE, MAP_SHARED | (place ? MAP_FIXED : 0),
			  kept_fd, (off_t)offset);
	mapped[index].address = more;
	mapped[index].offset = offset;
	return more == MAP_FAILED ? NULL : more;
}
