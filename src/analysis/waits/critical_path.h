// --critical-path: replaces each wait of the chosen threads by what its waker did meanwhile.
#pragma once

#include "analysis/selection.h"

// Leaves only the main threads of the processes that have no recorded parent, if there are any.
void tk_choose_first_threads(const struct tk_profile *profile, bool *threads);

// Takes a selection of the chosen threads, whose value is a time, and makes it one of their
// critical path. The total of all states stays the same.
void tk_selection_follow_waits(struct tk_selection *selection);
