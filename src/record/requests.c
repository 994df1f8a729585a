// Answers what a program asks through libtokay.
#include "record/requests.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>

#include "wire/request.h"

struct copy {
	int socket;
	int fd;
};

void tk_request_answer(int socket, struct tokay_error *error, int recording_fd)
{
	struct tk_answer answer = {0};
	if (error)
		snprintf(answer.error, sizeof answer.error, "%s", error->message);
	if (socket >= 0)
		tk_answer_send(socket, &answer, error ? -1 : recording_fd);
	tk_auto_close(&socket);
	tk_error_destroy(error);
}

static void send_copy(void *context, struct tokay_error *error)
{
	struct copy *copy = context;
	tk_request_answer(copy->socket, error, copy->fd);
	tk_auto_close(&copy->fd);
	free(copy);
}

static void save(struct tk_recorder *recorder, int socket)
{
	struct copy *copy = TK_NEW(struct copy, 1);
	*copy = (struct copy){socket, memfd_create("tokay", MFD_CLOEXEC)};
	TK_AUTO(free) char *path = tk_format("/proc/self/fd/%d", copy->fd);
	if (copy->fd < 0)
		send_copy(copy, tk_error_os(errno, NULL, "cannot copy the recording"));
	else
		tk_recorder_save(recorder, path, send_copy, copy);
}

static void set_paused(struct tk_recorder *recorder, int socket, bool paused)
{
	struct tk_answer answer = {.was_paused = tk_recorder_recording(recorder)->paused};
	tk_recorder_pause(recorder, paused);
	tk_answer_send(socket, &answer, -1);
	close(socket);
}

void tk_request_receive(struct tk_recorder *recorder, struct tk_delivery *delivery,
			int *stop_socket)
{
	int socket = delivery->fds[TK_FD_ANSWER];
	uint32_t request = delivery->message.request;
	delivery->fds[TK_FD_ANSWER] = -1;
	if (socket < 0)
		return;
	if (request == TK_REQUEST_PAUSE || request == TK_REQUEST_RESUME)
		set_paused(recorder, socket, request == TK_REQUEST_PAUSE);
	else if (request == TK_REQUEST_SAVE)
		save(recorder, socket);
	else if (request == TK_REQUEST_STOP && stop_socket && *stop_socket < 0)
		*stop_socket = socket;
	else
		tk_request_answer(socket, tk_error("the recorder refuses that"), -1);
}

void tk_request_finish(struct tk_recorder *recorder, const int *stop_socket)
{
	struct tokay_error *error = tk_recorder_finish(recorder, false);
	TK_AUTO(close) int fd = tk_recorder_reopen(recorder);
	tk_request_answer(*stop_socket, error, fd);
}
