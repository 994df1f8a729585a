// Keeps a recording to the threads that --threads takes, by the names that they have when their
// events are written. A thread that is named later is thus recorded from about then on.
#pragma once

#include "record/model/recording.h"

// Call it before each write.
void tk_choose_threads(struct tk_recording *recording);

// Warns if the filter has taken none but main threads.
void tk_tell_unmatched_filter(struct tk_recording *recording);
