// Sends a message to the recorder. Allocates nothing, so a child of vfork may call it.
#include "wire/message.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "wire/system_call.h"

static void append(struct tk_message *message, size_t *length, const char *text, size_t size)
{
	for (size_t i = 0; i < size && *length < sizeof message->command - 1; i++)
		message->command[(*length)++] = text[i];
}

void tk_message_set_command(struct tk_message *message, char *const *argv)
{
	size_t length = 0;
	for (size_t i = 0; argv && argv[i] && length < sizeof message->command - 1; i++) {
		bool quoted = !*argv[i] || strpbrk(argv[i], " \t\n'\"\\$`&|;<>()*?[]{}#~!");
		append(message, &length, " ", i > 0);
		append(message, &length, "'", quoted);
		for (const char *at = argv[i]; *at; at++)
			append(message, &length, *at == '\'' ? "'\\''" : at, *at == '\'' ? 4 : 1);
		append(message, &length, "'", quoted);
	}
	if (length == sizeof message->command - 1)
		memset(message->command + length - 3, '.', 3);
	message->command[length] = 0;
}

static socklen_t make_address(const char *path, bool abstract, struct sockaddr_un *out)
{
	size_t length = strnlen(path, TK_SOCKET_PATH_BYTES - 1);
	*out = (struct sockaddr_un){.sun_family = AF_UNIX};
	memcpy(out->sun_path + abstract, path, length);
	return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length + 1);
}

void tk_socket_path(const struct tk_settings *settings, int place, char path[TK_SOCKET_PATH_BYTES])
{
	static const char *const prefixes[TK_SOCKET_PLACES] = {"", "/dev/shm/tokay-",
							       "/var/tmp/tokay-"};
	const char *slash = place ? strrchr(settings->socket_path, '/') : NULL;
	const char *name = slash ? slash + 1 : settings->socket_path;
	char *end = stpcpy(path, prefixes[place]);
	*(char *)mempcpy(end, name,
			 strnlen(name, (size_t)(path + TK_SOCKET_PATH_BYTES - 1 - end))) = 0;
}

int tk_socket_bind(int fd, const char *path, bool abstract)
{
	struct sockaddr_un address;
	socklen_t size = make_address(path, abstract, &address);
	return bind(fd, (struct sockaddr *)&address, size);
}

static bool connect_to(int fd, const char *path, bool abstract)
{
	struct sockaddr_un address;
	socklen_t size = make_address(path, abstract, &address);
	return tk_system_call(SYS_connect, fd, &address, size) == 0;
}

bool tk_message_send(const struct tk_settings *settings, struct tk_message *message,
		     const int fds[TK_FD_COUNT])
{
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(TK_FD_COUNT * sizeof(int))];
	} control = {.header = {.cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
	size_t fd_bytes = 0;
	message->token = settings->token;
	message->fd_mask = 0;
	for (int i = 0; fds && i < TK_FD_COUNT; i++) {
		if (fds[i] < 0)
			continue;
		message->fd_mask |= 1U << i;
		memcpy(control.bytes + CMSG_LEN(fd_bytes), &fds[i], sizeof(int));
		fd_bytes += sizeof(int);
	}
	control.header.cmsg_len = CMSG_LEN(fd_bytes);
	struct msghdr header = {
		.msg_iov = &(struct iovec){.iov_base = message, .iov_len = sizeof *message},
		.msg_iovlen = 1,
		.msg_control = fd_bytes ? &control : NULL,
		.msg_controllen = fd_bytes ? CMSG_SPACE(fd_bytes) : 0,
	};

	int fd = (int)tk_system_call(SYS_socket, AF_UNIX,
				     SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return false;
	// The abstract name crosses mount namespaces, and the paths network namespaces. A sandbox
	// often has a /tmp and a /dev of its own.
	bool connected = connect_to(fd, settings->socket_path, true);
	for (int place = 0; !connected && place < TK_SOCKET_PLACES; place++) {
		char path[TK_SOCKET_PATH_BYTES];
		tk_socket_path(settings, place, path);
		connected = connect_to(fd, path, false);
	}
	bool sent = connected &&
		    tk_system_call(SYS_sendmsg, fd, &header, MSG_NOSIGNAL) == sizeof *message;
	tk_system_call(SYS_close, fd);
	return sent;
}
