// Adds to a Python function what only the files beside the program can say: its class, where the
// interpreter does not keep that, and the pip distribution that installed it.
#pragma once

#include <sys/types.h>

#include "base/map.h"
#include "profile/profile.h"
#include "symbols/python_scopes.h"

// Zeroed, it is empty.
struct tk_python_files {
	pid_t pid; // Paths are as this process sees them. Keep it up to date.
	// Both are by hashes of paths, and of the process's root folder.
	struct tk_map source_of;
	struct tk_map distribution_of;
	TK_ARRAY(tk_python_scopes) sources;
	TK_ARRAY(char *) distributions;
};

void tk_python_files_release(struct tk_python_files *files);

// It makes the file's path absolute, and sets the library to the distribution, if there is one.
void tk_python_files_complete(struct tk_python_files *files, struct tk_profile *profile,
			      struct tk_func *func, bool qualifies_name);
