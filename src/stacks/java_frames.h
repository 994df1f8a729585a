// Turns the codes of Java frames into frames of the profile.
#pragma once

#include "profile/profile.h"
#include "wire/java.h"

// `table` is TK_JAVA_NAMES_BYTES of names, which may have been scribbled over, or NULL.
tk_frame_id tk_java_frame(struct tk_profile *profile, const uint64_t *table, uint64_t code);
