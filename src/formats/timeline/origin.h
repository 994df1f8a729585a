// Moves times from a file's own clock to the profile's, which starts at 0.
#pragma once

#include "profile/profile.h"

// Makes the first event time 0, and adds that event's time to `start_unix_ns` if it is known. A
// marker from long before the first sample, such as the start of a page's navigation, does not
// count as the first event: it keeps its true, negative, time.
TK_MUST_USE struct tokay_error *tk_move_to_origin(struct tk_profile *profile);

// Its two steps, for a reader that has other times to move.
TK_MUST_USE struct tokay_error *tk_find_origin(const struct tk_profile *profile,
					       int64_t *origin_ns);
// As if there were a sample at `other_ns` too, unless that is TK_NO_TIME.
TK_MUST_USE struct tokay_error *tk_find_origin_from(const struct tk_profile *profile,
						    int64_t other_ns, int64_t *origin_ns);
void tk_move_times(struct tk_profile *profile, int64_t origin_ns);

// Adds to the times of a thread's samples.
void tk_shift_samples(struct tk_samples *samples, int64_t by_ns);
