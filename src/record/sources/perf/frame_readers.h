// Reads a runtime's frames at the moment of each of perf's samples, for Python, whose frames are
// not on the stack that the kernel copies.
//
// Each CPU has a reader thread, which is pinned to it and woken by each sample there. It takes the
// CPU from the sampled thread, so that thread is still at the sampled instruction while it is read.
// If the scheduler lets the thread run on first, the snapshot is marked as late.
#pragma once

#include "record/sources/perf/rings.h"
#include "runtimes/runtime.h"

// It takes over from the rings' own thread. Destroy it before them.
struct tk_frame_readers *tk_frame_readers_create(struct tk_perf_rings *rings);
void tk_frame_readers_destroy(struct tk_frame_readers *all);

// It opens a runtime of its own like this one, whose table of names must outlive it.
void tk_frame_readers_add_process(struct tk_frame_readers *all, pid_t pid,
				  const struct tk_runtime *runtime);
void tk_frame_readers_remove_process(struct tk_frame_readers *all, pid_t pid);

// These two accept NULL. Call the first just after tk_perf_rings_gather(). The second then gives
// the snapshot for a sample that was gathered, or an empty one. It lasts until the next call.
void tk_frame_readers_gather(struct tk_frame_readers *all);
const struct tk_runtime_snapshot *tk_frame_readers_find(struct tk_frame_readers *all, pid_t tid,
							uint64_t time_ns);
