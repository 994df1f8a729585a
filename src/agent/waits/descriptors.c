// Asks the kernel what a descriptor is.
#include "agent/waits/descriptors.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "agent/signals/work_stack.h"
#include "wire/program.h"

enum {
	TRUSTED_NS = 100 * 1000 * 1000,
	// The time between a busy thread's lookups, and how many may come at once after a lull.
	LOOKUP_PERIOD_NS = 500 * 1000,
	LOOKUPS_IN_BURST = 256,
	MEMORY_DEVICES = 1, // The major number of /dev/zero and /dev/urandom.
};

_Atomic uint32_t tk_descriptor_generations[1024];

size_t tk_descriptor_path(int fd, char *out, size_t size)
{
	char link[48];
	tk_put_decimal(stpcpy(link, "/proc/thread-self/fd/"), (unsigned)fd);
	size_t length =
		(size_t)TK_MAX(tk_syscall(SYS_readlinkat, AT_FDCWD, link, out, size - 1), 0L);
	out[length] = 0;
	return length;
}

// `side` is 0 for the socket's own address. Returns its family, or 0.
static int read_address(int fd, int side, struct tk_waited *out)
{
	union {
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	} address = {0};
	socklen_t size = sizeof address;
	if (side ? tk_syscall(SYS_getpeername, fd, &address, &size)
		 : tk_syscall(SYS_getsockname, fd, &address, &size))
		return 0;
	uint32_t mapped[4] = {0, 0, htonl(0xffff), address.v4.sin_addr.s_addr};
	int family = address.v4.sin_family;
	if (family == AF_INET || family == AF_INET6) {
		out->ports[side] = ntohs(address.v4.sin_port);
		memcpy(out->addresses[side],
		       family == AF_INET ? (void *)mapped : &address.v6.sin6_addr, sizeof mapped);
	}
	return family;
}

static void describe_socket(int fd, struct tk_waited *out)
{
	int family = read_address(fd, 0, out);
	out->type = family == AF_UNIX ? TK_WAITED_UNIX : TK_WAITED_INET;
	if (family == AF_INET || family == AF_INET6)
		read_address(fd, 1, out);
}

// These all have one inode.
static void describe_anonymous(int fd, struct tk_waited *out)
{
	char path[32];
	tk_descriptor_path(fd, path, sizeof path);
	if (!strcmp(path, "anon_inode:[eventfd]"))
		*out = (struct tk_waited){TK_WAITED_EVENTFD, .id = (uint64_t)fd};
	else if (!strcmp(path, "anon_inode:[signalfd]"))
		*out = (struct tk_waited){TK_WAITED_SIGNAL};
	else if (!strcmp(path, "anon_inode:[timerfd]"))
		*out = (struct tk_waited){TK_WAITED_TIMER};
	else
		out->id = tk_hash_add(out->id, (uint64_t)fd);
}

static void describe(int fd, const struct stat *status, struct tk_descriptor *out)
{
	const struct tk_waited *old = &out->is;
	bool is_same_socket =
		S_ISSOCK(status->st_mode) && old->id == status->st_ino &&
		(old->type == TK_WAITED_UNIX || (old->type == TK_WAITED_INET && old->ports[1]));
	if (!is_same_socket)
		out->is = (struct tk_waited){TK_WAITED_FILE, .id = status->st_ino};
	if (S_ISSOCK(status->st_mode) && !is_same_socket)
		describe_socket(fd, &out->is);
	else if (S_ISFIFO(status->st_mode))
		out->is.type = TK_WAITED_PIPE;
	else if (!(status->st_mode & S_IFMT))
		describe_anonymous(fd, &out->is);
	else if (!is_same_socket)
		out->is.id = tk_hash_add(status->st_dev, status->st_ino);
	out->stream_id = tk_stream_id(&out->is, 0);

	dev_t device = status->st_rdev;
	bool is_storage = S_ISREG(status->st_mode) || S_ISDIR(status->st_mode) ||
			  S_ISBLK(status->st_mode) ||
			  (S_ISCHR(status->st_mode) && major(device) == MEMORY_DEVICES);
	out->blocks = !is_storage && !(tk_syscall(SYS_fcntl, fd, F_GETFL) & O_NONBLOCK);
}

struct lookup {
	struct tk_agent_thread *thread;
	int fd;
	uint64_t now_ns;
};

static void look_up(void *argument)
{
	const struct lookup *lookup = argument;
	struct tk_descriptor_cache *cache = &lookup->thread->descriptors;
	int fd = lookup->fd;
	struct tk_descriptor *entry = &cache->entries[(unsigned)fd % TK_COUNT(cache->entries)];
	// A child of vfork has its parent's memory, but descriptors of its own.
	if (!tk_session_owns_process())
		return;
	if (!tk_descriptor_cached(lookup->thread, fd))
		entry->is = (struct tk_waited){0};
	entry->fd = fd;
	entry->generation = *tk_descriptor_generation(fd);
	entry->checked_ns = lookup->now_ns;
	entry->uses = 0;
	struct stat status = {0};
	bool is_open = !tk_syscall(SYS_newfstatat, fd, "", &status, AT_EMPTY_PATH);
	entry->epoch = cache->epoch - !is_open;
	if (is_open)
		describe(fd, &status, entry);
}

TK_INTERCEPT const struct tk_descriptor *tk_descriptor_find(struct tk_agent_thread *thread, int fd,
							    uint64_t now_ns,
							    enum tk_lookup_reason reason)
{
	struct tk_descriptor *known = tk_descriptor_cached(thread, fd);
	if (TK_LIKELY(known && now_ns < known->checked_ns + TRUSTED_NS)) {
		known->uses = 0;
		return known;
	}
	struct tk_rate_limit *limit = &thread->waits.lookups;
	if (fd < 0 || (reason != TK_LOOKUP_FOR_LONG_WAIT &&
		       !tk_rate_allows(*limit, now_ns,
				       (uint64_t)reason * LOOKUPS_IN_BURST * LOOKUP_PERIOD_NS)))
		return known;
	tk_rate_charge(limit, now_ns, LOOKUP_PERIOD_NS);
	tk_on_work_stack(look_up, &(struct lookup){thread, fd, now_ns});
	return tk_descriptor_cached(thread, fd);
}
