// Carries a program's request to its recorder, and the answer back.
#include "wire/request.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

union one_fd {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(sizeof(int))];
};

void tk_answer_send(int socket, const struct tk_answer *answer, int recording_fd)
{
	union one_fd control = {.header = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
	memcpy(control.bytes + CMSG_LEN(0), &recording_fd, sizeof recording_fd);
	struct msghdr header = {
		.msg_iov = &(struct iovec){(void *)answer, sizeof *answer},
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = recording_fd < 0 ? 0 : sizeof control,
	};
	sendmsg(socket, &header, MSG_NOSIGNAL | MSG_DONTWAIT);
}

static bool receive(int socket, struct tk_answer *answer, int *recording_fd)
{
	union one_fd control = {0};
	struct msghdr header = {
		.msg_iov = &(struct iovec){answer, sizeof *answer},
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = sizeof control,
	};
	long size;
	do
		size = syscall(SYS_recvmsg, socket, &header, MSG_CMSG_CLOEXEC);
	while (size < 0 && errno == EINTR);
	if (size > 0 && control.header.cmsg_len == CMSG_LEN(sizeof(int)))
		memcpy(recording_fd, control.bytes + CMSG_LEN(0), sizeof *recording_fd);
	answer->error[sizeof answer->error - 1] = 0;
	return size == sizeof *answer;
}

bool tk_request_make(const struct tk_settings *settings, enum tk_request request,
		     struct tk_answer *answer, int *recording_fd)
{
	*recording_fd = -1;
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return false;
	int fds[TK_FD_COUNT];
	memset(fds, -1, sizeof fds);
	fds[TK_FD_ANSWER] = ends[1];
	struct tk_message message = {.kind = TK_MESSAGE_REQUEST, .request = request};
	bool sent = tk_message_send(settings, &message, fds);
	syscall(SYS_close, ends[1]);
	bool answered = sent && receive(ends[0], answer, recording_fd);
	syscall(SYS_close, ends[0]);
	return answered;
}
