// A file that `tokay view` shows, and reads again for as long as it is being recorded.
#pragma once

#include <sys/stat.h>

#include "analysis/query.h"
#include "server/function_ids.h"

// Start it with `path` and `query`, which must outlive it.
struct tk_viewed_file {
	const char *path;
	const struct tk_query *query;
	struct tk_profile *profile;
	bool live; // It was still being recorded when it was last read.

	struct stat status;
	int64_t next_read_ns;
	struct tk_function_ids function_ids;
};

// As tk_cli_load().
TK_MUST_USE struct tokay_error *tk_viewed_file_open(struct tk_viewed_file *file);
void tk_viewed_file_release(struct tk_viewed_file *file);

// Reads a live file again if it has changed, unless that would take over a quarter of the time.
// Returns the profile that the new one replaces, for the caller to destroy; otherwise NULL.
struct tk_profile *tk_viewed_file_refresh(struct tk_viewed_file *file);
