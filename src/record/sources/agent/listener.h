// The socket at which processes announce themselves to the recorder.
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "wire/message.h"

struct tk_delivery {
	struct tk_message message; // Its token is right, and its texts are terminated.
	pid_t sender;              // As the recorder numbers it, vouched for by the kernel.
	int fds[TK_FD_COUNT];      // -1 where none came. Whoever keeps one leaves -1.
	bool lost_fds;             // The recorder had no room for some of them.
};

struct tk_listener;

// Fills in the token and socket path of `settings`.
TK_MUST_USE struct tokay_error *tk_listener_create(struct tk_settings *settings,
						   struct tk_listener **out);
void tk_listener_destroy(struct tk_listener *listener);

// Whether a message may have come since the last call. The descriptor is readable when one comes.
bool tk_listener_has_news(const struct tk_listener *listener);
int tk_listener_fd(const struct tk_listener *listener);

// Whether the last tk_listener_next() left a message unread, for lack of a descriptor.
bool tk_listener_is_starved(const struct tk_listener *listener);

// Gives the next message that is there, without waiting. It lasts until the next call.
struct tk_delivery *tk_listener_next(struct tk_listener *listener);
