// Ties the sources to the life of each process and thread, and notices when a process has exited.
#pragma once

#include "record/model/tasks.h"

extern const struct tk_task_hooks tk_source_hooks;

// Marks those that have exited. All sources must be read after this and before
// tk_processes_end_round(), so that none of a process's last records is missed.
void tk_processes_find_exits(struct tk_recording *recording);

// Reads what is left of a process that has exited, before it is reaped.
void tk_process_read_remains(struct tk_recording *recording, struct tk_recorded_process *process);

// Reads the agents' rings.
void tk_processes_read_rings(struct tk_recording *recording);

// Ends the processes that have exited, and brings the others' counters and unsampled time up to
// date.
void tk_processes_end_round(struct tk_recording *recording);

// Reads from /proc the names of the threads that have run lately, or `of_all`. Call it before the
// rings are read.
void tk_processes_poll_names(struct tk_recording *recording, bool of_all);

// Ends the recording of those that are still alive.
void tk_processes_release(struct tk_recording *recording);
