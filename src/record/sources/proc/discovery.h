// Adds to the recording the processes and threads that /proc shows.
#pragma once

#include "process/tasks.h"
#include "record/model/recording.h"

// Fails, saying why, unless tokay may record this process.
TK_MUST_USE struct tokay_error *tk_check_attachable(pid_t pid);

bool tk_predates_recording(const struct tk_recording *recording, pid_t pid);

// Begins a process that is older than the recording, with no threads. Its time so far is left out.
struct tk_recorded_process *tk_discover_running_process(struct tk_recording *recording, pid_t pid);
// Begins one that was born during the recording, with its threads.
struct tk_recorded_process *tk_discover_process(struct tk_recording *recording, pid_t pid,
						const struct tk_task *task);

// Begins a thread, unless it is ending. If it is older than the recording, or `has_past` says that
// its CPU time so far is another row's, that time is left out.
struct tk_recorded_thread *tk_discover_thread(struct tk_recording *recording,
					      struct tk_recorded_process *process, pid_t tid,
					      bool has_past);
// Begins those of `tids`, or of all that the process has, that are not known yet.
void tk_discover_listed_threads(struct tk_recording *recording, struct tk_recorded_process *process,
				const pid_t *tids, size_t count);
void tk_discover_threads(struct tk_recording *recording, struct tk_recorded_process *process);

// Ends a thread that was gone by `time_ns`, and whose end no source has reported.
void tk_end_vanished_thread(struct tk_recording *recording, struct tk_recorded_thread *thread,
			    int64_t time_ns);

// Whether the main thread had exited by an exec at `time_ns`, which was then another thread's.
bool tk_main_thread_has_ended(const struct tk_recorded_process *process, int64_t time_ns);

// These read the process's arguments, and the thread's name, again.
void tk_discover_command(struct tk_recording *recording, struct tk_recorded_process *process);
void tk_discover_name(struct tk_recording *recording, struct tk_recorded_thread *thread);
