// Finds and reads a source file.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/error.h"

// Where to look. The lists end with NULL, may be NULL, and must outlive their user.
struct tk_source_options {
	// Searched for each ending of a source's path, longest first.
	const char *const *source_dirs;
	const char *const *symbol_dirs; // Searched for binaries, by build id.
	// Read no source outside `source_dirs`, whatever the profile names and wherever links lead.
	bool confined;
};

struct tk_source_file {
	char *path; // Where it was found.
	char *bytes;
	size_t size;
	int64_t modified_unix_ns;
};

TK_INLINE int64_t tk_modified_unix_ns(const struct stat *status)
{
	return (int64_t)((uint64_t)status->st_mtim.tv_sec * 1000000000 +
			 (uint64_t)status->st_mtim.tv_nsec);
}

// `path` is as the profile has it. False if it is nowhere that the options allow.
bool tk_source_file_read(const char *path, const struct tk_source_options *options,
			 struct tk_source_file *out);
void tk_source_file_release(struct tk_source_file *file);
#define tk_auto_source_file tk_source_file_release
