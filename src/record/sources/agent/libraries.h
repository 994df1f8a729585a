// Gives each binary that an agent reports its row in the profile, and its file to the symbolizer.
#pragma once

#include "record/sources/agent/state.h"
#include "stacks/symbolizer.h"

// The library for one of the agent's modules, or none if there is no such module.
tk_library_id tk_library_of_module(struct tk_recording *recording, const struct tk_image *image,
				   uint32_t module);
