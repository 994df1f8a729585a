// Joins profiles into one, in which every thread stays a thread of its own, and all start
// together.
//
// Values are matched by name. Where they stand for different times, as samples taken at different
// rates do, all are converted to the finest unit, so that every thread keeps its time.
#pragma once

#include "profile/profile.h"

struct tk_merger *tk_merger_create(void);
void tk_merger_destroy(struct tk_merger *merger);
TK_DEFINE_AUTO(merger, struct tk_merger)

// Copies a finished profile. `name` is for warnings.
TK_MUST_USE struct tokay_error *tk_merger_add(struct tk_merger *merger,
					      const struct tk_profile *profile, const char *name);

// Returns the merged profile, finished. Call it once, after adding at least one.
TK_MUST_USE struct tokay_error *tk_merger_finish(struct tk_merger *merger, struct tk_profile **out);
