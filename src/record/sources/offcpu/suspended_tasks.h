// Samples the tasks that a runtime keeps suspended, such as asyncio's, by reading its memory. Each
// counts as suspended since the last reading. See record/model/suspended.h.
#pragma once

#include "record/model/recording.h"

// Reads each process whose turn has come. That is every 10 ms, or less often if it would take over
// a fiftieth of the time.
void tk_sample_suspended_tasks(struct tk_recording *recording);
