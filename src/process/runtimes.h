// The runtimes of another process, whose frames are walked by reading its memory. It needs no
// agent.
#pragma once

#include "process/binaries.h"
#include "runtimes/mixed_walk.h"

// What a walk has learnt from the runtimes, apart from its frames. Names are numbers in the table
// that tk_binaries_names() gives.
struct tk_runtime_findings {
	uint32_t thread_name; // 0 if they have none for the thread.
	const char *warning;  // To follow the process's name.
	const struct tk_runtime_kind *unsupported;
	const struct tk_runtime_kind *with_tasks; // One that has `sample_tasks`.
	// A runtime's own lock. Its holder is read only if the thread seems to be waiting for it.
	const char *lock_name;
	struct tk_runtime_lock lock;
	int32_t lock_holder;
	bool lacks_native_frames; // As in struct tk_runtime_walk.
	uint32_t problem;         // Why that one has only native frames.
};

// `binaries` must outlive it.
struct tk_remote_runtimes *tk_remote_runtimes_create(struct tk_binaries *binaries);
void tk_remote_runtimes_destroy(struct tk_remote_runtimes *runtimes);

// The runtime at `index` in tk_runtime_kinds, which is in `binary`, read through the thread `tid`.
// NULL if it has not started, or cannot be read.
struct tk_runtime *tk_remote_runtimes_open(struct tk_remote_runtimes *runtimes, unsigned index,
					   const struct tk_loaded_binary *binary, pid_t tid);

// The words that the runtimes keep for a thread.
struct tk_kept_words *tk_remote_runtimes_kept(struct tk_remote_runtimes *runtimes, pid_t tid);

// Call it after each walk. It adds to `found`.
void tk_remote_runtimes_end_walk(struct tk_remote_runtimes *runtimes,
				 const struct tk_mixed_walk *mixed,
				 struct tk_runtime_findings *found);
