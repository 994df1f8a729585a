// Finds the jar that a Java class came from. A class loader keeps its jars open, so they are among
// the process's descriptors.
#pragma once

#include <sys/types.h>

#include "base/map.h"
#include "profile/profile.h"

// Zeroed, it is empty.
struct tk_jars {
	struct tk_map jar_of_class; // From a hash of a name such as "com/shop/Cart".
	struct tk_map files_read;   // By device and inode.
	TK_ARRAY(char *) names;
	int64_t next_search_ns;
};

void tk_jars_release(struct tk_jars *jars);

// Sets the library of a Java method of the process `pid` to its jar, if it has one.
void tk_jars_complete(struct tk_jars *jars, pid_t pid, struct tk_profile *profile,
		      struct tk_func *func);
