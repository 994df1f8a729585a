// Takes apart the strings that name a frame in a Gecko profile.
#pragma once

#include "profile/profile.h"

enum tk_location_kind {
	TK_LOCATION_ADDRESS, // "0x7f01"
	TK_LOCATION_NATIVE,  // "NAME (in LIBRARY)", perhaps with " + 12" or " (file:3)"
	TK_LOCATION_SCRIPT,  // "NAME (URL:LINE:COLUMN)[SOURCE]", or less
	TK_LOCATION_LABEL,   // Anything else.
};

struct tk_location {
	enum tk_location_kind kind;
	struct tk_func func; // The library of an address is for the caller to find.
	uint32_t source;     // A script's row in the process's `sources`, or TK_NONE.
};

// Adds the strings and the library that the function needs, but not the function.
struct tk_location tk_location_parse(struct tk_profile *profile, const char *text);

// The library of a script: its origin if it is on the web, otherwise its whole URL.
tk_library_id tk_script_library(struct tk_profile *profile, const char *url);
