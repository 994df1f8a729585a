// What a walk needs to know of one CPU, beside registers.h. Each has a file cpu_NAME.c.
//
// All of it reads instructions from a module's `text`.
#pragma once

#include <ucontext.h>

#include "unwind/row.h"

void tk_regs_from_context(const ucontext_t *context, struct tk_regs *out);

// Recognises code of the C library and the loader whose table is missing or wrong: the starts of
// processes, threads and coroutines, and the return from a signal. `function` is the start of the
// FDE that covers it, or 0.
bool tk_cpu_known_row(const struct tk_window *text, uint64_t function, const struct tk_regs *regs,
		      struct tk_row *out);

enum tk_inference {
	TK_INFERRED_NOTHING,
	TK_INFERRED_MAYBE, // The code ends in a jump that may or may not leave the function.
	TK_INFERRED_RETURN,
};

// Works out a row for code with no table, by reading on from `regs->pc` to a return.
enum tk_inference tk_cpu_infer_row(const struct tk_window *text, const struct tk_regs *regs,
				   struct tk_row *out);

// The row of a function that keeps a frame pointer.
void tk_cpu_frame_pointer_row(struct tk_row *out);

// Whether a call ends at `address`. `callee` is where it goes, or 0 if that is not fixed.
bool tk_cpu_follows_call(const struct tk_window *text, uint64_t address, uint64_t *callee);
