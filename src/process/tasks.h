// What /proc says of processes and threads.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "process/proc_files.h"
#include "wire/message.h"
#include "wire/records.h"

struct tk_task {
	char name[TK_COMM_BYTES + 1];
	char state; // 'R' if it is running or ready to.
	pid_t parent;
	bool ending; // It has begun to exit, or has exited.
	bool of_kernel;
};

// False if there is no such thread.
bool tk_task_read(pid_t pid, pid_t tid, struct tk_task *out);

// The process that a thread belongs to, or 0.
pid_t tk_process_of(pid_t tid);

// Whether /proc numbers processes as the caller's pid namespace does.
bool tk_proc_is_own(void);

// The child of `parent` that has the id `own_pid` in the parent's pid namespace, or 0.
pid_t tk_find_child(pid_t parent, pid_t own_pid);

// Sets `message->command`. False if the process is gone, or in the middle of exec.
bool tk_read_command(pid_t pid, struct tk_message *message);

// Whether it runs the same file as the recorder.
bool tk_runs_own_program(pid_t pid);

// Whether it has the memory that an agent shares with a recorder.
bool tk_has_agent(pid_t pid);
