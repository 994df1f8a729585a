// A thread's Python frames, read from outside at one moment, for a walk that comes later.
#pragma once

#include "runtimes/python/python.h"

// The words of a snapshot.
enum {
	TK_PYTHON_SNAPSHOT_THREAD_NAME,
	TK_PYTHON_SNAPSHOT_FRAMES, // From here on, each group's anchor and then its frames.
};

// See tk_runtime_kind.
size_t tk_python_take_snapshot(struct tk_runtime *runtime, struct tk_process_memory *memory,
			       uint64_t sp, uint64_t *kept, uint64_t *words, size_t room);
