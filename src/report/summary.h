// What a recording holds, in the few lines that end `tokay record`.
#pragma once

#include "base/buffer.h"
#include "profile/profile.h"
#include "report/style.h"

// The CPU time, samples, threads and rate, anything lost, and the five heaviest functions.
void tk_report_summary(struct tk_buffer *out, const struct tk_profile *profile,
		       struct tk_style style);
