// Fetches files from the servers in DEBUGINFOD_URLS. Without that variable it does nothing.
#pragma once

#include <stdbool.h>
#include <time.h>

enum tk_debuginfod_kind {
	TK_DEBUGINFOD_DEBUG_INFO,
	TK_DEBUGINFOD_EXECUTABLE,
};

// Zeroed, it is ready.
struct tk_debuginfod {
	struct debuginfod_client *client;
	time_t started; // Of the current download.
	bool told_of_wait;
	_Atomic bool cancelled; // Any thread may set it, to end this download and all later ones.
};

void tk_debuginfod_release(struct tk_debuginfod *servers);

// The path of the file in the user's cache, which the caller frees; or NULL.
char *tk_debuginfod_fetch(struct tk_debuginfod *servers, enum tk_debuginfod_kind kind,
			  const char *build_id);
