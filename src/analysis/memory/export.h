// Prepares a profile for a format that has Go's four heap values.
#pragma once

#include "analysis/query.h"
#include "profile/profile.h"

// Turns the streams into ordinary values, as the query's range and threads make them. If the query
// asks for one of those values, the profile keeps no others, and the query gets its plain name.
TK_MUST_USE struct tokay_error *tk_flatten_for_query(struct tk_profile *profile,
						     struct tk_query *query);
