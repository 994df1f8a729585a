// Names a finished profile's addresses again, from symbols that were not there when it was made.
#pragma once

#include "profile/profile.h"

// What became of one library's distinct addresses.
struct tk_library_naming {
	uint32_t named;    // They had no name, and now have one.
	uint32_t detailed; // They had a name, and now have a source line too.
};

// Looks under `dirs`, a NULL-ended list, and then in the usual places. Libraries are matched by
// build id alone. No name or line is ever lost. `out` gets an entry for each library, to be freed.
TK_MUST_USE struct tokay_error *tk_symbolicate(struct tk_profile *profile, const char *const *dirs,
					       struct tk_library_naming **out);
