// Pushes the parts of a running recording, through a spool, from a thread of its own. Whatever the
// server does, the caller never waits for it until the end.
#pragma once

#include "fleet/spool.h"

struct tk_pusher;

// Its arguments must outlive it. The thread starts with the first part, so a fork before is safe.
struct tk_pusher *tk_pusher_create(struct tk_fleet *fleet, struct tk_spool *spool,
				   const struct tk_push_options *options);

// Takes a complete recording. `pusher` is untyped to fit a callback.
void tk_pusher_add(void *pusher, const void *data, size_t size);

// Gives the server a last few seconds, and says what was pushed and what stays in the spool.
void tk_pusher_destroy(struct tk_pusher *pusher);
