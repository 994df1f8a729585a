// The lives of recorded threads: their starts, names, CPU time and ends.
#pragma once

#include "record/recording.h"

// `cpu_origin_ns` is what its CPU clock read before the time that is to be recorded.
struct tk_recorded_thread *tk_thread_begin(struct tk_recording *recording,
					   struct tk_recorded_process *process, pid_t own_tid,
					   const char *name, int64_t time_ns,
					   int64_t cpu_origin_ns);

// Shows what its samples missed, and frees it.
void tk_thread_end(struct tk_recording *recording, struct tk_recorded_thread *thread,
		   int64_t time_ns);

struct tk_recorded_thread *tk_thread_find(const struct tk_recorded_process *process, pid_t own_tid);

// With `by_exec`, the name is still not one that the program chose.
void tk_thread_rename(struct tk_recording *recording, struct tk_recorded_thread *thread,
		      const char *name, bool by_exec);

// Takes a reading of the thread's CPU clock, and returns it as the ledger counts it.
int64_t tk_thread_note_cpu(struct tk_recording *recording, struct tk_recorded_thread *thread,
			   uint64_t cpu_ns);

// Whether it has not slept since it began, or since an earlier step of the recorder asked this.
bool tk_thread_stayed_awake(const struct tk_recording *recording,
			    struct tk_recorded_thread *thread);

// Shows as "(unsampled)" what no sample can still claim. Call it when all samples that are older
// than the readings of the clock have been charged.
void tk_thread_settle(struct tk_recording *recording, struct tk_recorded_thread *thread,
		      int64_t time_ns, bool ended);

// Reads the thread's name from outside.
void tk_thread_poll_name(struct tk_recording *recording, struct tk_recorded_thread *thread);
