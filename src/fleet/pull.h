// Sums a fleet's recordings inside ClickHouse, into an ordinary profile.
#pragma once

#include "fleet/filter.h"
#include "profile/profile.h"

struct tk_pulled {
	struct tk_profile *profile; // Finished.
	size_t recordings;
	uint32_t step_s;
};

// The timeline is the wall clock, in slices of `step_s` or of the recordings' own, whichever is
// longer. With 0 it has about a dozen. It is an error if no recording matches.
TK_MUST_USE struct tokay_error *tk_fleet_pull(struct tk_fleet *fleet,
					      const struct tk_fleet_filter *filter, uint32_t step_s,
					      struct tk_pulled *out);
