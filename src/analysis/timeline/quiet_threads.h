// Finds the threads that have so little to show that a timeline starts with them hidden.
#pragma once

#include "analysis/timeline/timeline.h"

// A flag for each thread. Free it.
bool *tk_quiet_threads(const struct tk_timeline *timeline);
