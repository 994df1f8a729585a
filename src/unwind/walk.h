// Walks a stack, innermost frame first, in this process or in another.
//
// Everything here may run in a signal handler. It reads nothing but what the target hands it.
//
//	struct tk_walk walk;
//	tk_walk_start(&walk, target, &regs);
//	while (tk_walk_next(&walk))
//		keep(walk.code);
//	bool whole = walk.end == TK_WALK_OUTERMOST;
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

#include "base/macros.h"

// A run of the target's memory that may be read: `start` up to `end`, found here at `bytes`.
struct tk_window {
	uint64_t start;
	uint64_t end;
	const uint8_t *bytes;
};

// A loaded binary.
struct tk_unwind_module {
	uint64_t start; // Of its addresses in the target.
	uint64_t end;
	// An address in it plus `code_offset` is that place's "code", a number that never means
	// another place, even after an unload. Rules are cached by code, so none is ever stale.
	uint64_t code_offset;
	uint64_t eh_frame_hdr;   // Its address in the target; 0 if there is none.
	struct tk_window frames; // The segment that holds .eh_frame_hdr and .eh_frame.
};

// Rules by code. Zeroed, it is empty. Any number of threads and handlers may use one at once.
struct tk_rule_cache {
	_Atomic uint64_t words[16384];
};

struct tk_unwind_target {
	// The module that holds `address`, or NULL. It is called only when a walk leaves the module
	// that it is in, and the answer must last until the next call.
	const struct tk_unwind_module *(*find_module)(struct tk_unwind_target *target,
						      uint64_t address);
	// The stack memory around `address`. It is called only when a read falls outside the last
	// window, and the answer must last until the next call.
	bool (*find_stack)(struct tk_unwind_target *target, uint64_t address,
			   struct tk_window *out);
	struct tk_rule_cache *cache;
};

// Registers by their DWARF numbers.
struct tk_regs {
	uint64_t value[32];
	uint32_t known; // A bit for each.
	uint64_t pc;
};

enum tk_walk_end {
	TK_WALK_UNFINISHED,
	TK_WALK_OUTERMOST,  // The start of the thread, process or coroutine.
	TK_WALK_NO_RULE,    // Code with no unwind table, and no frame pointer to trust.
	TK_WALK_BAD_MEMORY, // The rule led outside the stack.
	TK_WALK_BAD_RULE,   // The rule cannot be followed, or leads nowhere.
};

struct tk_walk {
	// The current frame. A return address counts less one, so that it lies within its call.
	uint64_t code; // The address itself, outside any module.
	uint64_t sp;
	uint64_t cfa; // Its caller's stack pointer; UINT64_MAX for the last frame.
	enum tk_walk_end end;
	bool guessed; // Some step so far followed a frame pointer, for want of a rule.
};

void tk_regs_from_context(const ucontext_t *context, struct tk_regs *out);
void tk_walk_start(struct tk_walk *walk, struct tk_unwind_target *target,
		   const struct tk_regs *regs);
bool tk_walk_next(struct tk_walk *walk);
