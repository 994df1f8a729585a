// The list of runtimes. The build makes it from the files named runtime_NAME.c.
#pragma once

#include "runtimes/runtime.h"

// Ends in NULL.
extern const struct tk_runtime_kind *const tk_runtime_kinds[];

// Its place in that list.
unsigned tk_runtime_index(const struct tk_runtime_kind *kind);

// A bit for each kind of runtime that the binary holds, by its place in the list.
unsigned tk_runtimes_in_binary(struct tk_process_memory *memory,
			       const struct tk_runtime_binary *binary, bool skips_scripts);
