// The value of an option that names a folder to search, and may repeat.
#pragma once

#include "base/alloc.h"
#include "base/error.h"

// Zeroed, it is empty. Otherwise `paths.items` ends with NULL.
struct tk_folders {
	TK_ARRAY(const char *) paths;
};

// Fails unless `path` is a folder that can be read. It is kept, not copied.
TK_MUST_USE struct tokay_error *tk_folders_add(struct tk_folders *folders, const char *path);
void tk_folders_release(struct tk_folders *folders);
