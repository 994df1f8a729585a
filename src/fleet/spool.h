// Keeps recordings on disk until a server has them.
//
// Several processes may share a spool, and push each other's files: a second push changes nothing.
#pragma once

#include "fleet/push.h"

struct tk_spool_options {
	const char *folder; // NULL for tokay/spool in the user's state folder.
	int64_t max_bytes;  // Past it, the oldest are dropped, with a warning.
};

struct tk_spool;

// Makes the folder. Each server and database has its own in it. `fleet` must outlive the spool.
TK_MUST_USE struct tokay_error *tk_spool_create(struct tk_fleet *fleet,
						const struct tk_spool_options *options,
						struct tk_spool **out);
void tk_spool_destroy(struct tk_spool *spool);
TK_DEFINE_AUTO(spool, struct tk_spool)

const char *tk_spool_folder(const struct tk_spool *spool);
size_t tk_spool_count(const struct tk_spool *spool);

// Writes a recording, with the options that it is to be pushed with. One thread may add while
// another pushes.
TK_MUST_USE struct tokay_error *tk_spool_add(struct tk_spool *spool, const void *data, size_t size,
					     const struct tk_push_options *options);

// Pushes what is there, oldest first, and removes what the server has taken. Adds to `counts`.
TK_MUST_USE struct tokay_error *tk_spool_push(struct tk_spool *spool,
					      struct tk_push_counts *counts);
