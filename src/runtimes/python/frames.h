// Lists one thread's Python frames, innermost first, in groups. A group is the frames that one call
// of the interpreter's C function is running: from 3.11, Python calls Python without a C call.
//
//	tk_python_frames_start(&frames, reader, &thread, kept, NULL);
//	while ((anchor = tk_python_next_group(&frames)))
//		while ((code = tk_python_next_frame(&frames)))
//			keep(code);
//	bool whole = !frames.failed;
#pragma once

#include "runtimes/python/code.h"
#include "runtimes/python/threads.h"

enum {
	TK_PYTHON_NO_ANCHOR = 1,
	TK_PYTHON_AWAIT_FRAMES = 48,
};

// A position in the chain of frames, and in the two lists that tell which frames are alive.
struct tk_python_cursor {
	uint64_t frame;
	uint64_t chunk;
	uint64_t exception;
	// A frame that was passed, and the steps so far. Meeting it again means a cycle.
	uint64_t landmark;
	uint64_t steps;
};

struct tk_python_frames {
	bool failed; // The frames did not make sense, as in the middle of a call.
	// The thread was stopped in the interpreter's loop, where the innermost frame may be only
	// partly written, and lead to frames that have ended. The caller may set this before it
	// asks for the first frame. Code objects are then read with a check.
	bool is_doubted;

	// The rest is its own.
	bool in_group;
	bool code_is_alive;
	struct tk_python_reader reader;
	struct tk_python_thread thread;
	struct tk_python_kept *kept;
	struct tk_stack_reader stack;
	struct tk_python_cursor at;
	uint64_t cframe;
	uint64_t group_end; // The first frame that is not in the group.
	uint32_t await_count;
	uint32_t await_next;
	uint64_t awaits[TK_PYTHON_AWAIT_FRAMES];
	struct tk_address_range copied;
	uint8_t copy[1024];
};

// In the agent, `target` gives the thread's C stack. Otherwise it is NULL.
void tk_python_frames_start(struct tk_python_frames *frames, struct tk_python_reader reader,
			    const struct tk_python_thread *thread, struct tk_python_kept *kept,
			    struct tk_unwind_target *target);

// Moves to the next group, and gives an address within the C frame that runs it. Before 3.11 that
// is TK_PYTHON_NO_ANCHOR, and each group is one frame. 0 at the end.
uint64_t tk_python_next_group(struct tk_python_frames *frames);

// The group's next frame as in wire/managed.h, or 0.
uint64_t tk_python_next_frame(struct tk_python_frames *frames);

// The site of the next frame. It is zeros if there is none.
struct tk_python_site tk_python_peek_site(struct tk_python_frames *frames);

// The number of frames that are left, before 3.11.
uint64_t tk_python_count_frames(struct tk_python_frames *frames);
