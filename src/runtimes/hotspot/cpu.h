// How HotSpot's generated code lays out its frames on one CPU. All of it is in cpu.c.
#pragma once

#include "runtimes/hotspot/blob.h"
#include "unwind/walk.h"

// Whether this CPU is supported. If not, nothing else here is called.
bool tk_java_cpu_is_known(void);

struct tk_interpreted_frame {
	uint64_t method;
	uint64_t mirror; // The java.lang.Class object of its class.
	uint64_t bytecode;
	uint64_t call_sp; // Its stack pointer when it called a Java method; 0 if it is in no such
			  // call.
	struct tk_frame_regs caller;
};

// False unless a complete interpreted frame is at `frame->fp`. It reads only the stack.
bool tk_java_cpu_interpreted(struct tk_stack_reader *stack, const struct tk_frame_regs *frame,
			     struct tk_interpreted_frame *out);

// The bytecode that the interpreter is running, unless it is using the register for something else.
uint64_t tk_java_cpu_live_bytecode(const struct tk_regs *regs);

// The caller of a complete frame of fixed size.
bool tk_java_cpu_leave(struct tk_stack_reader *stack, uint64_t sp, uint64_t frame_bytes,
		       struct tk_frame_regs *caller);

// The native caller of the stub through which the VM calls Java, and the address of the
// JavaCallWrapper on the stack.
bool tk_java_cpu_leave_call_stub(struct tk_stack_reader *stack, const struct tk_frame_regs *frame,
				 struct tk_frame_regs *caller, uint64_t *wrapper);

// The return address of the call that was made with this stack pointer, or 0.
uint64_t tk_java_cpu_return_address(struct tk_stack_reader *stack, uint64_t sp);

// The Continuation object, or 0 if it cannot be read. `entry_fp` is the frame pointer at the return
// barrier, which is that of the frame that entered the continuation.
uint64_t tk_java_cpu_continuation(struct tk_stack_reader *stack, uint64_t entry_fp);

// The caller of a frame that is in a StackChunk. If there is none before `bottom`, where the
// chunk's frames end, `sp` is UINT64_MAX.
struct tk_frozen_caller {
	uint64_t sp;
	uint64_t own_sp; // Before an interpreted callee made room for its local variables.
};

// It leaves `call_sp` and `caller` of `out` unset.
bool tk_java_cpu_frozen_interpreted(struct tk_stack_reader *chunk, uint64_t sp, uint64_t bottom,
				    struct tk_interpreted_frame *out,
				    struct tk_frozen_caller *caller);
struct tk_frozen_caller tk_java_cpu_frozen_compiled(uint64_t own_sp, uint64_t frame_bytes,
						    uint64_t bottom);

// A frame that may be in its prologue or epilogue, or have pushed more than its usual size.
struct tk_unsure_frame {
	struct tk_stack_reader *stack;
	struct tk_frame_regs at;
	const struct tk_regs *regs; // All registers, if it was interrupted; else NULL.
	const struct tk_blob *blob; // NULL in the interpreter.
	struct tk_window text;
	// Whether a candidate is a plausible caller. `proven` says that it was found by following
	// the instructions to a return.
	bool (*accepts)(const struct tk_unsure_frame *frame, const struct tk_frame_regs *caller,
			bool proven);
	void *context;
};

// Passes candidate callers to `accepts`, the likeliest first, until it takes one.
bool tk_java_cpu_find_caller(const struct tk_unsure_frame *frame, struct tk_frame_regs *out);
