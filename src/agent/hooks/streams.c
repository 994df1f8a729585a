// Stands in for the calls that read, write and close descriptors. They are cancellation points: see
// hooks/waits.c.
#include <netinet/in.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include "agent/system/hook.h"
#include "agent/waits/streams.h"

enum {
	// A smaller read seldom makes enough room to wake a writer.
	LARGE_READ_BYTES = 1024,
};

// `gives_bytes` says that its result is a count of them.
#define READ_HOOK(type, name, parameters, arguments, flags, gives_bytes)                     \
	TK_HOOK(type, name, parameters)                                                      \
	{                                                                                    \
		struct tk_timed_wait wait;                                                   \
		tk_stream_begin_read(&wait, (flags)&MSG_DONTWAIT ? NULL : tk_waits_thread(), \
				     TK_REAL(name), fd);                                     \
		type result = TK_REAL(name) arguments;                                       \
		size_t bytes = (gives_bytes) && result > 0 ? (size_t)result : 0;             \
		if (wait.thread)                                                             \
			tk_stream_end_read(&wait, bytes, result < 0 ? errno : 0);            \
		if (bytes >= LARGE_READ_BYTES)                                               \
			tk_stream_note_room(fd, TK_REAL(name));                              \
		return result;                                                               \
	}

READ_HOOK(ssize_t, read, (int fd, void *out, size_t size), (fd, out, size), 0, true)
READ_HOOK(ssize_t, __read_chk, (int fd, void *out, size_t size, size_t room), (fd, out, size, room),
	  0, true)
READ_HOOK(ssize_t, readv, (int fd, const struct iovec *parts, int count), (fd, parts, count), 0,
	  true)
READ_HOOK(ssize_t, recv, (int fd, void *out, size_t size, int flags), (fd, out, size, flags), flags,
	  true)
READ_HOOK(ssize_t, __recv_chk, (int fd, void *out, size_t size, size_t room, int flags),
	  (fd, out, size, room, flags), flags, true)
READ_HOOK(ssize_t, recvfrom,
	  (int fd, void *out, size_t size, int flags, void *from, socklen_t *from_size),
	  (fd, out, size, flags, from, from_size), flags, true)
READ_HOOK(ssize_t, recvmsg, (int fd, struct msghdr *message, int flags), (fd, message, flags),
	  flags, true)
READ_HOOK(int, accept, (int fd, void *from, socklen_t *size), (fd, from, size), 0, false)
READ_HOOK(int, accept4, (int fd, void *from, socklen_t *size, int flags), (fd, from, size, flags),
	  0, false)

// A write that waits for room is found by the recorder's polling.
#define WRITE_HOOK(name, parameters, arguments)                          \
	TK_HOOK(ssize_t, name, parameters)                               \
	{                                                                \
		struct tk_agent_thread *thread = tk_waits_thread();      \
		if (thread)                                              \
			tk_stream_note_write(thread, fd, TK_REAL(name)); \
		return TK_REAL(name) arguments;                          \
	}

WRITE_HOOK(writev, (int fd, const struct iovec *parts, int count), (fd, parts, count))
WRITE_HOOK(send, (int fd, const void *data, size_t size, int flags), (fd, data, size, flags))
WRITE_HOOK(sendto,
	   (int fd, const void *data, size_t size, int flags, const void *to, socklen_t to_size),
	   (fd, data, size, flags, to, to_size))
WRITE_HOOK(sendmsg, (int fd, const struct msghdr *message, int flags), (fd, message, flags))

// syscalls/wakes.c may see the same call.
TK_HOOK(ssize_t, write, (int fd, const void *data, size_t size))
{
	struct tk_agent_thread *thread = tk_waits_thread();
	if (!thread)
		return TK_REAL(write)(fd, data, size);
	tk_stream_note_write(thread, fd, TK_REAL(write));
	thread->waits.in_write_hook = true;
	ssize_t result = TK_REAL(write)(fd, data, size);
	thread->waits.in_write_hook = false;
	return result;
}

#define SYNC_HOOK(name)                                                                      \
	TK_HOOK(int, name, (int fd))                                                         \
	{                                                                                    \
		struct tk_timed_wait wait;                                                   \
		tk_wait_begin(&wait, tk_waits_thread(), TK_REAL(name),                       \
			      (struct tk_waited){TK_WAITED_FILE});                           \
		int result = TK_REAL(name)(fd);                                              \
		if (wait.thread && tk_wait_stop(&wait) >= TK_SHORTEST_SLEEP_NS && !result && \
		    tk_stream_describe(&wait, fd))                                           \
			tk_wait_log(&wait);                                                  \
		return result;                                                               \
	}

SYNC_HOOK(fsync)
SYNC_HOOK(fdatasync)

// The port of an address on the loopback interface, or 0.
static uint16_t loopback_port(const void *address, socklen_t size)
{
	const struct sockaddr_in *v4 = address;
	const struct sockaddr_in6 *v6 = address;
	if (size >= sizeof *v4 && v4->sin_family == AF_INET)
		return ntohl(v4->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET ? ntohs(v4->sin_port) : 0;
	bool is_v6 = size >= sizeof *v6 && v6->sin6_family == AF_INET6;
	if (is_v6 &&
	    (IN6_IS_ADDR_LOOPBACK(&v6->sin6_addr) ||
	     (IN6_IS_ADDR_V4MAPPED(&v6->sin6_addr) && v6->sin6_addr.s6_addr[12] == IN_LOOPBACKNET)))
		return ntohs(v6->sin6_port);
	return 0;
}

// The address is read only once the kernel has read it.
TK_HOOK(int, connect, (int fd, const void *address, socklen_t size))
{
	uint64_t start_ns = tk_waits_thread() ? tk_now_ns() : 0;
	int result = TK_REAL(connect)(fd, address, size);
	tk_descriptor_forget(fd);
	struct tk_agent_thread *thread = tk_waits_thread();
	uint16_t port =
		start_ns && (!result || errno == EINPROGRESS) ? loopback_port(address, size) : 0;
	if (thread && port)
		tk_wake_log(&(struct tk_wake){thread, tk_origin_here(TK_REAL(connect)), start_ns,
					      TK_WAKE_DATA, tk_listener_id(port), 1});
	return result;
}

// Closing one end of a pipe or connection wakes a reader at the other. That is logged for the
// descriptors that the thread has used.
TK_HOOK(int, close, (int fd))
{
	struct tk_agent_thread *thread = tk_waits_thread();
	const struct tk_descriptor *known = thread ? tk_descriptor_cached(thread, fd) : NULL;
	if (known && tk_is_stream(&known->is))
		tk_wake_log(&(struct tk_wake){thread, tk_origin_here(TK_REAL(close)), tk_now_ns(),
					      TK_WAKE_CLOSE, known->stream_id, 1});
	tk_descriptor_forget(fd);
	return TK_REAL(close)(fd);
}

TK_HOOK(int, dup2, (int fd, int to))
{
	tk_descriptor_forget(to);
	return TK_REAL(dup2)(fd, to);
}

TK_HOOK(int, dup3, (int fd, int to, int flags))
{
	tk_descriptor_forget(to);
	return TK_REAL(dup3)(fd, to, flags);
}

// Closing a stream writes what it holds first.
#define FCLOSE_HOOK(name)                               \
	TK_HOOK(int, name, (FILE * stream))             \
	{                                               \
		int fd = stream ? stream->_fileno : -1; \
		int result = TK_REAL(name)(stream);     \
		tk_descriptor_forget(fd);               \
		return result;                          \
	}

FCLOSE_HOOK(fclose)
FCLOSE_HOOK(pclose)
