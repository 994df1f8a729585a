// Queries that keep only a part of another.
#pragma once

#include "analysis/result.h"

// The part of a query that chooses times and threads: --threads, --range, --during and --outside.
// It also keeps how names are shown. Release the result.
struct tk_query tk_selecting_query(const struct tk_query *query);

// The query that shows a function's cost in the whole profile. It has the states and the value of
// `query`, and takes all threads at all times. A function that a transform or --by makes up, such
// as the "libc" of --hide-platform, is in no stack without that option, so it gets that one option
// too. Release the result.
struct tk_query tk_whole_query(const struct tk_profile *profile, const struct tk_query *query,
			       uint32_t function);
