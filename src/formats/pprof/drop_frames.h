// A pprof profile may name frames to hide, such as an allocator's own: "drop_frames", but for those
// in "keep_frames". Such a frame is cut from its stack with all that it called.
#pragma once

#include "base/regex.h"
#include "profile/profile.h"

// Zeroed, it drops nothing.
struct tk_pprof_dropper {
	struct tk_regex *drop;
	struct tk_regex *keep;
};

void tk_pprof_dropper_release(struct tk_pprof_dropper *dropper);

// Either pattern may be empty. One that cannot be used leaves a warning, and nothing is dropped.
void tk_pprof_dropper_start(struct tk_pprof_dropper *dropper, struct tk_profile *profile,
			    const char *drop, const char *keep);

// Whether the function's frames are to be dropped.
TK_MUST_USE struct tokay_error *tk_pprof_drops(struct tk_pprof_dropper *dropper, const char *name,
					       bool *out);
