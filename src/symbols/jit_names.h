// Reads the names in a perf map. V8's and Python's become managed functions, with their files.
#pragma once

#include "profile/profile.h"

tk_frame_id tk_jit_name_frame(struct tk_profile *profile, const char *name);
