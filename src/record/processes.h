// The lives of recorded processes, each a run of program images parted by exec.
#pragma once

#include "record/inside/listener.h"
#include "record/recording.h"

// Takes in a new image, or a program that runs without the agent. `sender` has been checked.
void tk_processes_receive(struct tk_recording *recording, struct tk_delivery *delivery);

// For processes that are found from outside.
struct tk_recorded_process *tk_process_begin(struct tk_recording *recording, pid_t pid,
					     pid_t parent_pid, int64_t time_ns);
// `command` is as a shell would take it.
void tk_process_set_command(struct tk_recording *recording, struct tk_recorded_process *process,
			    const char *command);
// The exec that a TK_MESSAGE_UNSAMPLED told of has happened. Only the main thread is left.
void tk_process_lose_agent(struct tk_recording *recording, struct tk_recorded_process *process,
			   const struct tk_message *message);

// Marks those that have exited. Messages must be received after this and before the drain, so that
// none of a process's last ones is missed.
void tk_processes_find_exits(struct tk_recording *recording);

// Ends no process, so messages may still be waiting.
void tk_processes_read_rings(struct tk_recording *recording);

// Reads every ring, and ends the processes that have exited.
void tk_processes_drain(struct tk_recording *recording);

// Reads from outside the names of the threads that have run lately, or `of_all`. Call it before a
// drain.
void tk_processes_poll_names(struct tk_recording *recording, bool of_all);

// Ends the recording of those that are still alive.
void tk_processes_release(struct tk_recording *recording);
