// Finds, in /proc, the threads and children that followed processes have gained and lost. Where
// perf events tell of these, it only makes up for what they missed.
#pragma once

#include "record/recording.h"

// The processes that exist now are never taken for new children.
void tk_census_exclude_present(struct tk_recording *recording);

// Takes the lists, if that is due. Read the perf rings next, and then apply them.
bool tk_census_list(struct tk_recording *recording);
void tk_census_apply(struct tk_recording *recording);
