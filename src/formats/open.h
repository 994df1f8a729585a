// Opens a recording, or a profile in any format that tokay imports, told by its content.
#pragma once

#include "profile/profile.h"

// Zeroed, or NULL, for the defaults.
struct tk_open_options {
	bool no_demangle;           // Names stay exactly as the file has them.
	const char *category_rules; // The user's; see profile/categories.h.
	// For a command that saves the profile again: no demangling, and no tk_profile_prepare().
	bool as_stored;
	// More folders with the binaries that a file refers to: a NULL-ended list, or NULL.
	const char *const *symbol_dirs;
};

// Gives a profile that reports can use. `path` may be "-", for standard input. An error names the
// file; warnings are in the profile, for the caller to show.
TK_MUST_USE struct tokay_error *tk_open(const char *path, const struct tk_open_options *options,
					struct tk_profile **out);

// The same for a file's bytes. `name` is for errors.
TK_MUST_USE struct tokay_error *tk_open_bytes(const void *data, size_t size, const char *name,
					      const struct tk_open_options *options,
					      struct tk_profile **out);
