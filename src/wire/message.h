// The messages that a process sends to the recorder's socket. Each has a connection of its own, so
// the agent keeps no descriptor, and never waits for an answer.
#pragma once

#include "wire/settings.h"

enum tk_message_kind {
	// A new image has begun to record. It brings its shared memory and, where it has them, its
	// perf event and its program file.
	TK_MESSAGE_HELLO = 1,
	// The program at `path` is being run without the agent, for the reason in `obstacle`.
	TK_MESSAGE_UNSAMPLED,
	// A thread that is older than the recording brings a perf event of its own.
	TK_MESSAGE_PERF,
	// Means nothing: that it can be sent shows that the recorder is there.
	TK_MESSAGE_PING,
	// See wire/request.h.
	TK_MESSAGE_REQUEST,
	// The loader has mapped the library that is module number `request`. Its file comes as
	// TK_FD_PROGRAM.
	TK_MESSAGE_MODULE,
	// The sender is about to attach with ptrace to the thread whose id is `request`.
	TK_MESSAGE_ATTACH,
};

enum tk_message_fd {
	TK_FD_SHARED,
	TK_FD_PERF,
	TK_FD_PROGRAM,
	TK_FD_COUNT,
	TK_FD_ANSWER = TK_FD_SHARED, // In a request.
};

enum {
	TK_MESSAGE_TEXT_BYTES = 1024,
};

struct tk_message {
	uint64_t token;
	uint32_t kind;
	uint32_t fd_mask; // A bit for each tk_message_fd that comes with the message.
	uint64_t time_ns;
	uint64_t image; // Tells this image from every other.
	uint64_t previous_image;
	uint64_t cpu_ns; // The clock of the thread that is about to exec.
	int32_t pid; // In the sender's namespace. For TK_MESSAGE_UNSAMPLED, the one that runs it.
	int32_t parent_pid;
	uint32_t request;
	uint16_t obstacle;
	uint16_t from_other_thread;          // The exec is not the main thread's.
	char path[TK_MESSAGE_TEXT_BYTES];    // For TK_MESSAGE_HELLO, the working directory.
	char command[TK_MESSAGE_TEXT_BYTES]; // As a shell would take it; cut if it is longer.
};

void tk_message_set_command(struct tk_message *message, char *const *argv);

// Sends the message with those of `fds` that are not -1, which stay the caller's. `fds` may be
// NULL.
bool tk_message_send(const struct tk_settings *settings, struct tk_message *message,
		     const int fds[TK_FD_COUNT]);

// The recorder also listens at this many paths, of which the first is in its own folder.
enum {
	TK_SOCKET_PLACES = 3,
};

void tk_socket_path(const struct tk_settings *settings, int place, char path[TK_SOCKET_PATH_BYTES]);

// Binds a socket to `path`, in the file system or in the abstract namespace.
int tk_socket_bind(int fd, const char *path, bool abstract);
