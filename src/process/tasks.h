// What /proc says of processes and threads.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "process/proc_files.h"
#include "process/stack.h"
#include "wire/message.h"
#include "wire/records.h"

struct tk_task {
	char name[TK_COMM_BYTES + 1];
	char state; // 'R' if it is running or ready to.
	pid_t parent;
	bool ending; // It has begun to exit, or has exited.
	bool of_kernel;
	uint32_t thread_count;    // Of its process.
	int64_t start_ns;         // On CLOCK_BOOTTIME, rounded down to 10 ms.
	int64_t cpu_ns;           // Rounded down in the same way.
	int64_t children_cpu_ns;  // Of those that its process has reaped, rounded down in the same
				  // way.
	uint64_t faults;          // Minor ones. gVisor does not count them.
	uint64_t children_faults; // Unlike their CPU time, it grows with every child reaped.
	bool ignores_children;    // SIGCHLD is ignored.
	int wait_status;          // Once it is a zombie.
};

// False if there is no such thread.
bool tk_task_read(pid_t pid, pid_t tid, struct tk_task *out);

// False for a thread that is there, and also if that cannot be told.
bool tk_thread_is_gone(pid_t pid, pid_t tid);

// False, with `out` empty, if it has gone.
bool tk_read_thread_name(pid_t pid, pid_t tid, char out[TK_COMM_BYTES + 1]);

// These are zero if the task has gone. Until it is reaped, they can still be read.
struct tk_schedstat tk_read_schedstat(pid_t tid);
uint64_t tk_read_thread_clock(pid_t tid);
int64_t tk_read_process_clock(pid_t pid);

// Much cheaper than listing them.
size_t tk_count_threads(pid_t pid);

// The last id that the kernel gave to a task, or 0 if it does not say. `fd` is -1, or to save time,
// from tk_open_last_pid().
pid_t tk_last_pid(int fd);
int tk_open_last_pid(void);

bool tk_has_children(pid_t pid);

// The thread that traces the process's main thread, or 0.
pid_t tk_tracer_of(pid_t pid);

// The process that a thread belongs to, or 0.
pid_t tk_process_of(pid_t tid);

// Whether /proc numbers processes as the caller's pid namespace does.
bool tk_proc_is_own(void);

// Sets `message->command`. False if the process is gone, or in the middle of exec.
bool tk_read_command(pid_t pid, struct tk_message *message);

enum tk_search {
	TK_NOT_FOUND,
	TK_FOUND,
	TK_CANNOT_TELL,
};

// Looks among the process's mappings for the memory that an agent shares with a recorder.
enum tk_search tk_find_agent_memory(pid_t pid);
