// Follows the title that a process writes over its arguments for ps to show, as PostgreSQL, Redis
// and nginx do.
#pragma once

#include "record/model/recording.h"

// Reads /proc/PID/cmdline, and reports the title if it has one.
void tk_process_poll_title(struct tk_recording *recording, struct tk_recorded_process *process);
