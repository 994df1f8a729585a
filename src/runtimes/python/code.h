// Turns a frame's code object and instruction into a function and a line.
#pragma once

#include "runtimes/python/python.h"

// The fields of a frame that say where it is.
struct tk_python_site {
	uint64_t code;
	// An address in the bytecode or, before 3.11, an offset in it. Just before the start if the
	// frame has not begun to run.
	int64_t instruction;
	uint32_t bytecode_copy; // Free-threaded 3.14 has a copy for each thread.
};

enum tk_python_place_flag {
	TK_PYTHON_IS_COROUTINE = 1 << 0,
	TK_PYTHON_IS_THREAD_START = 1 << 1, // Its first argument is a threading.Thread.
	TK_PYTHON_IS_HIDDEN = 1 << 2,       // The interpreter made it up, and does not show it.
	TK_PYTHON_PLACE_FLAGS = (1 << 3) - 1,
};

// `frame` is the frame's memory, or a copy of it.
TK_INLINE struct tk_python_site tk_python_site_of(const struct tk_python_layout *layout,
						  const uint8_t *frame)
{
	struct tk_python_site site = {tk_python_untag(tk_python_u64(frame, layout->frame.code))};
	if (layout->minor >= 11)
		site.instruction = (int64_t)tk_python_u64(frame, layout->frame.instruction);
	else
		site.instruction = (int64_t)tk_python_i32(frame, layout->frame.instruction) *
				   (layout->minor == 10 ? 2 : 1);
	if (layout->frame.bytecode_copy)
		site.bytecode_copy = (uint32_t)tk_python_i32(frame, layout->frame.bytecode_copy);
	return site;
}

// The site's frame as in wire/managed.h, with the flags above in its lowest bits. 0 if it is no
// site in a code object. If that object `is_alive`, the agent makes system calls only when it first
// meets it.
uint64_t tk_python_place(const struct tk_python_reader *reader, const struct tk_python_site *site,
			 bool is_alive);
