// Names a profile's bare addresses on a thread of its own, so that reading debug files never
// delays the recorder. One thread makes all the calls, and only that one touches the profile.
#pragma once

#include "profile/copy.h"

// `symbol_dirs` is a NULL-ended list of further places to look for debug files, or NULL.
struct tk_namer *tk_namer_create(const char *const *symbol_dirs);
void tk_namer_destroy(struct tk_namer *namer);
TK_DEFINE_AUTO(namer, struct tk_namer)

// Says where a library's code is, before any of its frames is collected. The namer takes `fd`, the
// very file that the process mapped, which may since have been deleted, replaced or overwritten.
// With -1 it tries the library's path. A file whose build id is not the library's is never used.
// Two different files with no build id must be two libraries, even if they have one path.
void tk_namer_add_library(struct tk_namer *namer, const struct tk_profile *profile,
			  tk_library_id library, int fd);

// Asks for the names of the bare frames added since the last call, and appends the answers so far
// to the profile's namings, and any complaints to its warnings. With `wait`, it waits for them all.
void tk_namer_collect(struct tk_namer *namer, struct tk_profile *profile, bool wait);

// The same, waiting at most `timeout_ns`. Returns whether every frame has its answer.
bool tk_namer_catch_up(struct tk_namer *namer, struct tk_profile *profile, int64_t timeout_ns);

// Moves to the profile that `carry` fills, and lets go of the libraries that are not in it.
void tk_namer_carry(struct tk_namer *namer, const struct tk_copier *carry);
