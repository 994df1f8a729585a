// Takes the stack of another process's waiting thread, without stopping or signalling it.
//
//	struct tk_remote_stack stack = {0};
//	if (tk_remote_stack_read(&stack, space, &thread, NULL) == TK_REMOTE_WAITING)
//		for (size_t i = 0; i < stack.frames.count; i++)
//			binary = tk_binaries_locate(binaries, stack.frames.items[i].code, &address);
#pragma once

#include "process/address_space.h"

struct tk_remote_thread {
	pid_t tid; // As the recorder's /proc numbers it.
	// Its files in /proc/PID/task/TID, if the caller keeps them open. With -1 each read opens
	// the file, which takes several times as long.
	int schedstat_fd;
	int syscall_fd;
};

struct tk_schedstat {
	uint64_t running_ns;
	uint64_t ready_ns;
	uint64_t turns; // How often it has been given a CPU.
};

enum tk_remote_state {
	TK_REMOTE_WAITING, // Only with this is there a stack.
	TK_REMOTE_RUNNING, // Or ready to.
	TK_REMOTE_WOKE,    // It ran while it was being read, so what was read may be of two stacks.
	TK_REMOTE_HIDDEN,  // The machine forbids it: Yama, another user, a non-dumpable process.
	TK_REMOTE_GONE,
};

struct tk_remote_frame {
	uint64_t frame_key; // These are as in struct tk_walk.
	uint64_t sp;
	uint64_t cfa;
};

// Zeroed, it is ready. Use one for many reads, but with the address spaces of one tk_binaries only.
struct tk_remote_stack {
	TK_ARRAY(struct tk_remote_frame) frames; // Innermost first.
	bool whole;                              // It reaches the outermost frame.
	bool guessed; // As in struct tk_walk: it passes through code with only frame pointers.
	struct tk_runtime_findings findings;
	long syscall; // -1 if it waits outside any, as in a page fault or when stopped.
	uint64_t arguments[6];
	struct tk_schedstat schedstat; // As of the end of the read. Zero if the kernel keeps none.

	// The rest is its own.
	TK_ARRAY(uint8_t) copy;
	struct tk_map frame_sizes;
};

// TK_AUTO(remote_stack) calls it.
void tk_remote_stack_release(struct tk_remote_stack *stack);
#define tk_auto_remote_stack tk_remote_stack_release

// `counts` are the thread's, if the caller has just read them; otherwise NULL.
enum tk_remote_state tk_remote_stack_read(struct tk_remote_stack *stack,
					  struct tk_address_space *space,
					  const struct tk_remote_thread *thread,
					  const struct tk_schedstat *counts);

// Sets `frames`, `whole` and `guessed` from registers got elsewhere. The thread must not run
// meanwhile. False, with errno, if its stack cannot be read at all.
bool tk_remote_stack_walk(struct tk_remote_stack *stack, struct tk_address_space *space, pid_t tid,
			  const struct tk_regs *regs);

// Sets `frames`, `whole`, `guessed` and `findings` by a walk through `target`, after
// tk_address_space_begin() or its like. `walk` is left as it ended. Returns whether a runtime took
// part, and so read more than the stack.
bool tk_remote_stack_fill(struct tk_remote_stack *stack, struct tk_space_target *target,
			  struct tk_runtime_thread thread, struct tk_walk *walk);

bool tk_remote_schedstat(const struct tk_remote_thread *thread, struct tk_schedstat *out);
