// The viewer's files, which the build puts inside the binary.
#pragma once

#include <stddef.h>

struct tk_asset {
	const char *name;
	const char *type; // For Content-Type.
	const char *data;
	const char *end;
};

// NULL if there is none of that name, or this build lacks it.
const struct tk_asset *tk_asset(const char *name);

static inline size_t tk_asset_size(const struct tk_asset *asset)
{
	return (size_t)(asset->end - asset->data);
}
