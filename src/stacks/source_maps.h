// Finds and keeps the source maps of the scripts whose functions have been sampled.
#pragma once

#include <sys/types.h>

#include "base/map.h"
#include "profile/profile.h"
#include "symbols/source_map.h"

// For one table of names. Zeroed, it is empty.
struct tk_source_maps {
	pid_t pid; // Paths are as this process sees them. Keep it up to date.
	struct tk_map by_script;
	TK_ARRAY(struct tk_script_map) scripts;
	size_t kept_bytes;
};

void tk_source_maps_release(struct tk_source_maps *maps);

// NULL if the script has none. If it has one that cannot be used, the profile gets a warning too.
// `name` is the number of a TK_NAME_SOURCE_MAP in `table`. The result lasts until the next call.
const struct tk_source_map *tk_source_maps_find(struct tk_source_maps *maps,
						struct tk_profile *profile, const uint64_t *table,
						uint64_t name, const char *script);
