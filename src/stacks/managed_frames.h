// Turns the codes of a runtime's frames (see wire/managed.h) into frames of the profile.
#pragma once

#include "profile/profile.h"
#include "stacks/source_maps.h"
#include "wire/managed.h"

// `table` is TK_NAMES_BYTES of names, which the program may have overwritten, or NULL.
tk_frame_id tk_managed_frame(struct tk_profile *profile, const uint64_t *table,
			     struct tk_source_maps *maps, uint64_t code);

// The text of a name in such a table, or the empty string.
tk_string_id tk_managed_name(struct tk_profile *profile, const uint64_t *table, uint32_t number);
