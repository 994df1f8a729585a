// What a query leaves of a profile, as a profile of its own, for exports.
#pragma once

#include "analysis/result.h"

// The new profile is finished, and has only the selected threads with their clipped samples, their
// markers, their waits and their processes' counters within the range, and the stacks, frames and
// functions that these use. Times keep their origin. It has all the values, the query's as its
// default. With
// --invert its stacks are reversed. Exports that keep all states set `query->states` first.
struct tk_profile *tk_result_extract(const struct tk_result *result);

// Whether extracting would give the same samples and stacks, so that the profile itself will do.
bool tk_result_is_whole(const struct tk_result *result);
