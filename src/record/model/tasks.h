// The table of the processes and threads that are alive, and their rows in the profile.
#pragma once

#include "record/model/recording.h"

// Lets the sources keep state of their own for each task. All must be set.
struct tk_task_hooks {
	void (*process_began)(struct tk_recording *, struct tk_recorded_process *);
	// The process has called exec or exited. Its threads are still there.
	void (*program_ended)(struct tk_recording *, struct tk_recorded_process *, int64_t time_ns);
	void (*process_ended)(struct tk_recording *, struct tk_recorded_process *);
	void (*thread_began)(struct tk_recording *, struct tk_recorded_thread *);
	// Its row has its end, and all its CPU time is charged. Events about its waits may still
	// come.
	void (*thread_ended)(struct tk_recording *, struct tk_recorded_thread *);
	// The thread's whole name, given the kernel's 15 bytes of it. `room` may be used for it.
	const char *(*whole_name)(const struct tk_recording *, const struct tk_recorded_thread *,
				  const char *name, char room[64]);
};

// The latest process to have this id, or NULL.
struct tk_recorded_process *tk_process_find(struct tk_recording *recording, pid_t pid);

// NULL if it is not recorded, or has ended.
TK_INLINE struct tk_recorded_process *tk_process_parent(struct tk_recording *recording,
							const struct tk_recorded_process *process)
{
	return tk_process_find(recording, tk_process_parent_pid(recording, process));
}

// It has no threads yet. If its parent is recorded, it takes that one's name and command.
struct tk_recorded_process *tk_process_begin(struct tk_recording *recording, pid_t pid,
					     pid_t parent_pid, int64_t time_ns);

// Ends its program, and the threads that began by then. With `keeps_main`, the main thread lives
// on, as it does through its own exec, and is returned if there is one.
struct tk_recorded_thread *tk_process_end_program(struct tk_recording *recording,
						  struct tk_recorded_process *process,
						  int64_t time_ns, bool keeps_main);

// Ends its threads, shows the CPU time that they do not account for, and frees it.
void tk_process_end(struct tk_recording *recording, struct tk_recorded_process *process,
		    int64_t time_ns);

// `command` is as a shell would take it.
void tk_process_set_command(struct tk_recording *recording, struct tk_recorded_process *process,
			    const char *command);

// A title often ends in the current activity: "postgres: ann shop [local] UPDATE". The words that
// it shares with the last title are kept, if they are more than the program's name.
void tk_process_set_title(struct tk_recording *recording, struct tk_recorded_process *process,
			  const char *title);

// `reason` must last. See struct tk_recorded_process.
void tk_process_set_method(struct tk_recording *recording, struct tk_recorded_process *process,
			   enum tk_method method, const char *reason);

// For TK_METHOD_AGENT, which may be the "inside" or the "tick" sampler.
void tk_process_name_sampler(struct tk_recording *recording, struct tk_recorded_process *process,
			     const char *sampler);

bool tk_processes_share_command(const struct tk_recording *recording,
				const struct tk_recorded_process *a,
				const struct tk_recorded_process *b);

// A list for the log, with those that have ended. Free it.
char *tk_process_thread_names(const struct tk_recording *recording,
			      const struct tk_recorded_process *process);

// Whether a program's first argument is a title for ps, and not the path that it was started by.
bool tk_is_process_title(const char *first_argument);

// Whether it is instead a whole command line, which Chromium writes over its arguments as one.
bool tk_is_joined_command(const char *first_argument);

// Adds a warning that starts with the process's name, and goes on like "is ..." or "'s ...".
// However many programs a text applies to, it makes a few lines.
void tk_warn_of_process(struct tk_recording *recording, const struct tk_recorded_process *process,
			const char *format, ...) TK_PRINTF(3, 4);

// Of all the processes.
size_t tk_recording_thread_count(const struct tk_recording *recording);

struct tk_thread_start {
	pid_t tid;     // 0 if it is not known.
	pid_t own_tid; // 0 if it is the same.
	const char *name;
	int64_t time_ns;
	int64_t cpu_origin_ns; // What its CPU clock read before the time that is to be recorded.
};

struct tk_recorded_thread *tk_thread_begin(struct tk_recording *recording,
					   struct tk_recorded_process *process,
					   struct tk_thread_start start);

// Shows the CPU time that its samples missed, and frees it.
void tk_thread_end(struct tk_recording *recording, struct tk_recorded_thread *thread,
		   int64_t time_ns);

// By the recorder's id for it, and by its agent's. NULL if there is none.
struct tk_recorded_thread *tk_thread_find(const struct tk_recorded_process *process, pid_t tid);
struct tk_recorded_thread *tk_thread_find_own(const struct tk_recorded_process *process,
					      pid_t own_tid);

// With `by_exec`, the name is still not one that the program chose.
void tk_thread_rename(struct tk_recording *recording, struct tk_recorded_thread *thread,
		      const char *name, bool by_exec);

// A name of any length from the program or its runtime. The kernel's short one no longer replaces
// it.
void tk_thread_give_name(struct tk_recording *recording, struct tk_recorded_thread *thread,
			 const char *name);

TK_INLINE const char *tk_thread_name(const struct tk_recording *recording,
				     const struct tk_recorded_thread *thread)
{
	return tk_string(recording->profile, tk_thread_row(recording, thread)->name);
}
