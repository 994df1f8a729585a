// Names a profile's bare addresses on a thread of its own, so that reading debug files never
// delays the recorder. One thread makes all the calls, and only that one touches the profile.
#pragma once

#include "process/binary_file.h"
#include "profile/copy.h"

// `symbol_dirs` is a NULL-ended list of further places to look for debug files, or NULL.
struct tk_symbolizer *tk_symbolizer_create(const char *const *symbol_dirs);
void tk_symbolizer_destroy(struct tk_symbolizer *symbolizer);
TK_DEFINE_AUTO(symbolizer, struct tk_symbolizer)

// The row for a library, added if it is new. `build_id` is hexadecimal, or empty. `file` is what
// the process mapped, and stays the caller's; with NULL, the library is looked for by its build id.
// A file of another build is never used.
tk_library_id tk_symbolizer_add_library(struct tk_symbolizer *symbolizer,
					struct tk_profile *profile, const char *path,
					const char *build_id, struct tk_binary_file *file);

// The same for a library whose frames will hold offsets in its file, and not ELF addresses.
tk_library_id tk_symbolizer_add_unread_library(struct tk_symbolizer *symbolizer,
					       struct tk_profile *profile, const char *path,
					       const char *build_id, struct tk_binary_file *file);

// Asks for the names of the bare frames added since the last call, and appends the answers so far
// to the profile's namings, and any complaints to its warnings. With `wait`, it waits for them all.
void tk_symbolizer_collect(struct tk_symbolizer *symbolizer, struct tk_profile *profile, bool wait);

// The same, waiting at most `timeout_ns`. Returns whether every frame has its answer.
bool tk_symbolizer_catch_up(struct tk_symbolizer *symbolizer, struct tk_profile *profile,
			    int64_t timeout_ns);

// Moves to the profile that `copier` fills. It keeps the libraries that have been copied there, and
// the newest others, so call it last.
void tk_symbolizer_remap(struct tk_symbolizer *symbolizer, struct tk_copier *copier);
