// What a walk needs to know of one CPU, beside registers.h. Each has a file cpu_NAME.c.
//
// All of it reads instructions from a module's `text`.
#pragma once

#include <ucontext.h>

#include "unwind/row.h"

void tk_regs_from_context(const ucontext_t *context, struct tk_regs *out);
// Adds the registers that a system call takes its six arguments in.
void tk_regs_from_syscall(const uint64_t *arguments, struct tk_regs *regs);

// Recognises code of the C library and the loader whose table is missing or wrong: the starts of
// processes, threads and coroutines, and the return from a signal. `function` is the start of the
// FDE that covers it, or 0.
bool tk_cpu_known_row(const struct tk_window *text, uint64_t function, const struct tk_regs *regs,
		      struct tk_row *out);

// While swapcontext changes stacks, its row reads a ucontext_t, which may lie anywhere. If
// `regs` were interrupted there, this is an address in it that has just been read. Otherwise 0.
uint64_t tk_cpu_resumed_context(const struct tk_window *text, const struct tk_regs *regs);

// Corrects a row from a table that is known to be wrong.
void tk_cpu_mend_row(struct tk_row *row);

enum tk_inference {
	TK_INFERRED_NOTHING,
	TK_INFERRED_MAYBE, // The code ends in a jump that may or may not leave the function.
	TK_INFERRED_RETURN,
};

// Works out a row for code with no table, by following its instructions from `regs->pc` to a
// return.
enum tk_inference tk_cpu_infer_row(const struct tk_window *text, const struct tk_regs *regs,
				   struct tk_row *out);

// The row of a function that keeps a frame pointer.
void tk_cpu_frame_pointer_row(struct tk_row *out);

// The row for a JIT stub or trampoline that keeps no frame pointer, as `runtime_code` shows of the
// code or of its caller. False for any other code. `foreign` says that the code is in no module.
bool tk_cpu_runtime_row(struct tk_stack_reader *stack, const struct tk_regs *regs, bool foreign,
			struct tk_row *out);

// Whether the middle byte of these is in a trampoline that tk_cpu_runtime_row() needs to know of.
bool tk_cpu_is_trampoline(const struct tk_window *code);

// Where a call goes. Both are 0 if a register decides.
struct tk_call_target {
	uint64_t callee;
	uint64_t pointer; // The address of a global that holds the callee.
};

// Whether a call ends at `address`.
bool tk_cpu_follows_call(const struct tk_window *text, uint64_t address,
			 struct tk_call_target *out);

// The address of the global that the PLT stub at `address` jumps through, or 0 if it is no stub.
uint64_t tk_cpu_stub_pointer(const struct tk_window *text, uint64_t address);

enum tk_frame_size {
	TK_FRAME_VARIES, // It uses alloca, or realigns the stack.
	TK_FRAME_LIKELY, // It also pushes after its prologue, as it does to pass many arguments.
	TK_FRAME_FIXED,
};

// How far the stack pointer is below the frame pointer at `pc`, in the function from `start` to
// `end`. If that varies, `depth` is the least that it can be.
enum tk_frame_size tk_cpu_measure_frame(const struct tk_window *text, uint64_t start, uint64_t end,
					uint64_t pc, uint64_t *depth);
