// Builds a thread's markers from a Firefox file.
#pragma once

#include "formats/firefox/schemas.h"

// Where a thread of the file went.
struct tk_fx_place {
	uint32_t thread;
	int64_t shift_ns;                // From its process's clock to the top level's.
	const struct tk_fx_code *stacks; // What its stack indexes refer to.
};

// Adds its markers, and one for each jank, to the file's log.
TK_MUST_USE struct tokay_error *tk_fx_build_markers(struct tk_fx_file *file,
						    struct tk_fx_schemas *schemas,
						    const struct tk_fx_thread *thread,
						    struct tk_fx_place place);
