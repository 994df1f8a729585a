// Keeps each function's id the same from one reading of a growing recording to the next, so that a
// live page keeps its selection.
#pragma once

#include "base/map.h"
#include "profile/profile.h"

// Zeroed, it knows no function.
struct tk_function_ids {
	struct tk_map by_hash;
};

void tk_function_ids_release(struct tk_function_ids *ids);

// Reorders the functions of `profile`. Those of `previous`, which was the last profile given here
// or is NULL, come first and as they were. One that has gone leaves a row that no frame uses.
void tk_keep_function_ids(struct tk_function_ids *ids, const struct tk_profile *previous,
			  struct tk_profile *profile);
