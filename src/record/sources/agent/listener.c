// Receives the messages of agents.
#include "record/sources/agent/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/runtime_folder.h"
#include "process/seccomp.h"
#include "record/system/limits.h"

enum {
	ABSTRACT = TK_SOCKET_PLACES,
	SOCKET_COUNT,
	// A sender connects and sends at once; more than this many are not senders.
	MOST_SILENT_CONNECTIONS = 1024,
	// A connection and an agent's memory: the least with which a process can be sampled.
	RESERVED_FDS = 2,
};

struct tk_listener {
	int sockets[SOCKET_COUNT];
	int epoll_fd; // Over those and the connections.
	char paths[SOCKET_COUNT][TK_SOCKET_PATH_BYTES];
	uint64_t token;
	TK_ARRAY(int) connections; // In the order made.
	struct tk_delivery delivery;
	int reserve[RESERVED_FDS]; // These only keep the rest of the recorder from taking their
				   // places.
	int reserved;
	bool is_starved;
};

static int listen_at(const char *path, bool abstract)
{
	int fd = (int)tk_optional_syscall(SYS_socket, AF_UNIX,
					  SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (fd < 0 || (!tk_socket_bind(fd, path, abstract) && !listen(fd, INT16_MAX)))
		return fd;
	int failure = errno;
	close(fd);
	errno = failure;
	return -1;
}

// A process may have changed its user. It is the token that admits it.
static int listen_for_anyone(const char *path)
{
	int fd = listen_at(path, false);
	if (fd >= 0)
		chmod(path, 0666);
	return fd;
}

// By edges, so that a connection that cannot be accepted does not keep the recorder awake.
static void watch(const struct tk_listener *listener, int fd)
{
	epoll_ctl(listener->epoll_fd, EPOLL_CTL_ADD, fd,
		  &(struct epoll_event){.events = EPOLLIN | EPOLLET});
}

static bool fill_reserve(struct tk_listener *listener, int count)
{
	for (int fd; listener->reserved < count; listener->reserve[listener->reserved++] = fd)
		if ((fd = fcntl(listener->epoll_fd, F_DUPFD_CLOEXEC, 0)) < 0)
			return false;
	return true;
}

static void release_reserve(struct tk_listener *listener)
{
	while (listener->reserved)
		close(listener->reserve[--listener->reserved]);
}

int tk_listener_fd(const struct tk_listener *listener)
{
	return listener->epoll_fd;
}

struct tokay_error *tk_listener_create(struct tk_settings *settings, struct tk_listener **out)
{
	uint64_t random[2];
	if (getrandom(random, sizeof random, 0) != sizeof random)
		return tk_error_os(errno, NULL, "cannot get random numbers");
	TK_AUTO(free) char *folder = tk_runtime_folder();
	settings->token = random[0];
	snprintf(settings->socket_path, sizeof settings->socket_path, "%s/%016" PRIx64,
		 folder ? folder : "/tokay", random[1]);
	int fd = listen_at(settings->socket_path, true);
	// In a sandbox without sockets, no agent could report, so none is loaded.
	if (fd < 0 &&
	    (errno == EPERM || errno == EACCES || errno == EAFNOSUPPORT || errno == ENOSYS))
		tk_calls_note_verdict(&settings->forbidden_calls, SYS_socket, TK_VERDICT_FATAL);
	else if (fd < 0)
		return tk_error_os(errno, NULL, "cannot open the recorder's socket");

	struct tk_listener *listener = *out = TK_NEW(struct tk_listener, 1);
	listener->token = settings->token;
	memset(listener->delivery.fds, -1, sizeof listener->delivery.fds);
	listener->sockets[ABSTRACT] = fd;
	// These serve processes with a network namespace of their own.
	for (int place = 0; place < TK_SOCKET_PLACES; place++) {
		tk_socket_path(settings, place, listener->paths[place]);
		// A killed recorder would leave the last for good, so it is only for where nothing
		// else could sample a sandbox.
		bool is_wanted = fd >= 0 && (place || folder) &&
				 (place < TK_SOCKET_PLACES - 1 || !settings->perf_period_ns) &&
				 tk_spare_descriptors() > 0;
		listener->sockets[place] =
			is_wanted ? listen_for_anyone(listener->paths[place]) : -1;
	}
	if ((listener->epoll_fd = epoll_create1(EPOLL_CLOEXEC)) < 0)
		return tk_error_os(errno, NULL, "cannot watch the recorder's sockets");
	for (int i = 0; i < SOCKET_COUNT; i++)
		watch(listener, listener->sockets[i]);
	return NULL;
}

static void close_delivered(struct tk_delivery *delivery)
{
	for (int i = 0; i < TK_FD_COUNT; i++) {
		tk_auto_close(&delivery->fds[i]);
		delivery->fds[i] = -1;
	}
}

void tk_listener_destroy(struct tk_listener *listener)
{
	if (!listener)
		return;
	for (int i = 0; i < SOCKET_COUNT; i++) {
		if (i != ABSTRACT && listener->sockets[i] >= 0)
			unlink(listener->paths[i]);
		tk_auto_close(&listener->sockets[i]);
	}
	for (size_t i = 0; i < listener->connections.count; i++)
		close(listener->connections.items[i]);
	release_reserve(listener);
	tk_auto_close(&listener->epoll_fd);
	close_delivered(&listener->delivery);
	free(listener->connections.items);
	free(listener);
}

static void take_fds(struct msghdr *header, struct tk_delivery *delivery)
{
	int kind = 0;
	for (struct cmsghdr *part = CMSG_FIRSTHDR(header); part; part = CMSG_NXTHDR(header, part)) {
		if (part->cmsg_level != SOL_SOCKET || part->cmsg_type != SCM_RIGHTS)
			continue;
		for (size_t at = 0; CMSG_LEN(at + sizeof(int)) <= part->cmsg_len;
		     at += sizeof(int)) {
			int fd;
			memcpy(&fd, CMSG_DATA(part) + at, sizeof fd);
			while (kind < TK_FD_COUNT && !(delivery->message.fd_mask >> kind & 1))
				kind++;
			if (kind < TK_FD_COUNT)
				delivery->fds[kind++] = fd;
			else
				close(fd);
		}
	}
}

enum outcome {
	SILENT,
	REFUSED,
	DELIVERED,
};

static enum outcome receive(struct tk_listener *listener, int fd)
{
	struct tk_delivery *delivery = &listener->delivery;
	struct tk_message *message = &delivery->message;
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof delivery->fds)];
	} control;
	struct msghdr header = {
		.msg_iov = &(struct iovec){.iov_base = message, .iov_len = sizeof *message},
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = sizeof control,
	};
	close_delivered(delivery);
	ssize_t size = recvmsg(fd, &header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
	if (size < 0)
		return errno == EAGAIN ? SILENT : REFUSED;
	take_fds(&header, delivery);
	delivery->lost_fds = header.msg_flags & MSG_CTRUNC;

	struct ucred sender;
	if (size != sizeof *message || message->token != listener->token ||
	    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &sender, &(socklen_t){sizeof sender}))
		return REFUSED;
	message->path[sizeof message->path - 1] = message->command[sizeof message->command - 1] = 0;
	// gVisor gives the asker's own id, whoever the peer is.
	delivery->sender = sender.pid == getpid() ? message->pid : sender.pid;
	return DELIVERED;
}

static void drop_connection(struct tk_listener *listener, size_t at)
{
	int *connections = listener->connections.items;
	close(connections[at]);
	memmove(connections + at, connections + at + 1,
		(--listener->connections.count - at) * sizeof *connections);
}

// The descriptors that the recorder would keep must not come out of the reserve.
static void drop_what_has_no_room(struct tk_listener *listener)
{
	struct tk_delivery *delivery = &listener->delivery;
	int count = RESERVED_FDS - (delivery->fds[TK_FD_SHARED] >= 0);
	for (int kind = TK_FD_COUNT - 1; !fill_reserve(listener, count) && kind > TK_FD_SHARED;
	     kind--) {
		tk_auto_close(&delivery->fds[kind]);
		delivery->fds[kind] = -1;
		delivery->lost_fds = true;
	}
}

static bool accept_one(struct tk_listener *listener)
{
	listener->is_starved = false;
	for (int i = 0; i < SOCKET_COUNT; i++) {
		if (listener->sockets[i] < 0)
			continue;
		int fd = accept4(listener->sockets[i], NULL, NULL, SOCK_CLOEXEC);
		// accept fails for lack of a descriptor even if nobody is waiting.
		listener->is_starved |=
			fd < 0 && (errno == EMFILE || errno == ENFILE) &&
			poll(&(struct pollfd){listener->sockets[i], POLLIN}, 1, 0) > 0;
		if (fd < 0)
			continue;
		if (listener->connections.count == MOST_SILENT_CONNECTIONS)
			drop_connection(listener, 0);
		TK_PUSH(listener->connections, fd);
		watch(listener, fd);
		return true;
	}
	return false;
}

bool tk_listener_has_news(const struct tk_listener *listener)
{
	struct epoll_event news[16];
	return epoll_wait(listener->epoll_fd, news, TK_COUNT(news), 0) > 0 || listener->is_starved;
}

bool tk_listener_is_starved(const struct tk_listener *listener)
{
	return listener->is_starved;
}

// After each new connection the older ones are tried again, so one process's messages keep their
// order.
struct tk_delivery *tk_listener_next(struct tk_listener *listener)
{
	close_delivered(&listener->delivery);
	release_reserve(listener);
	do {
		for (size_t at = 0; at < listener->connections.count;) {
			enum outcome outcome = receive(listener, listener->connections.items[at]);
			if (outcome == SILENT) {
				at++;
				continue;
			}
			drop_connection(listener, at);
			if (outcome == REFUSED)
				continue;
			drop_what_has_no_room(listener);
			return &listener->delivery;
		}
	} while (accept_one(listener));
	close_delivered(&listener->delivery);
	fill_reserve(listener, RESERVED_FDS);
	return NULL;
}
