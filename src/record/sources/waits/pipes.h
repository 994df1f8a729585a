// Finds the process at the other end of a pipe.
#pragma once

#include "record/model/recording.h"
#include "record/model/wait_target.h"
#include "wire/waits.h"

// With `is_waiting`, the thread is in the wait right now, so the other end is looked for afresh.
struct tk_wait_target tk_pipe_target(struct tk_recording *recording,
				     const struct tk_recorded_thread *thread,
				     const struct tk_waited *on, const char *path, bool is_waiting);
