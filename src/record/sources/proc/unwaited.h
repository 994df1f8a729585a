// Notices processes that have the kernel reap their children, by ignoring SIGCHLD or with
// SA_NOCLDWAIT. Such children are in no total of CPU time, so without perf events or an agent,
// nothing shows what was missed of them.
#pragma once

#include "record/model/recording.h"

// Call it now and then for a process that has run, and once more before it is ended.
void tk_check_for_unwaited(struct tk_recording *recording, struct tk_recorded_process *process);
