// Finds the PyThreadState of the thread that is being walked, and its name.
#pragma once

#include "runtimes/python/python.h"

// What is kept for a thread between its walks. It starts as zeros.
struct tk_python_kept {
	uint64_t thread;
	uint64_t thread_id; // Its serial number, which tells it from a later one at that address.
	uint32_t name;
	uint32_t walks;
	bool has_run_python;
} __attribute__((may_alias));
_Static_assert(sizeof(struct tk_python_kept) <= 8 * (size_t)TK_RUNTIME_THREAD_WORDS, "too large");

// A PyThreadState.
struct tk_python_thread {
	uint64_t address;
	uint64_t frame; // Its innermost or, in 3.11 and 3.12, its _PyCFrame.
	uint64_t chunk;
	uint64_t exception;
	// It is the calling thread's, and no other thread can free it or its frames. At exit, the
	// main thread does that to those that are running without the GIL.
	bool is_alive;
};

// False if the thread whose stack holds `sp` is running no Python code.
bool tk_python_find_thread(const struct tk_python_reader *reader, uint64_t sp,
			   struct tk_python_kept *kept, struct tk_python_thread *out);

// Lists the thread states of all interpreters. Zeroed, it is before the first.
struct tk_python_thread_list {
	uint64_t interpreter;
	uint64_t thread;
	uint32_t steps;
};

bool tk_python_next_thread(const struct tk_python_reader *reader,
			   struct tk_python_thread_list *list);

// Brings `kept->name` up to date now and then, given the frame of threading.Thread._bootstrap.
void tk_python_update_thread_name(const struct tk_python_reader *reader, uint64_t frame,
				  struct tk_python_kept *kept);

// See `find_lock_holder` in tk_runtime_kind.
int32_t tk_python_find_gil_holder(struct tk_runtime *runtime);
