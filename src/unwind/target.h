// What a walk may know of the process whose stack it walks: registers, binaries and stack memory.
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/cursor.h"
#include "base/macros.h"

// A run of the target's memory that may be read: `start` up to `end`, found here at `bytes`.
struct tk_window {
	uint64_t start;
	uint64_t end;
	const uint8_t *bytes;
};

struct tk_frame_regs;
struct tk_row;

// A loaded binary.
struct tk_unwind_module {
	uint64_t start; // Of its addresses in the target.
	uint64_t end;
	// An address in it plus `key_offset` is that place's frame key, a number that never means
	// another place, even after an unload. Rules are cached by frame key, so none is ever
	// stale.
	uint64_t key_offset;
	uint64_t eh_frame_hdr;   // Its address in the target; 0 if there is none.
	uint64_t eh_frame;       // Needed only without a header; it is then searched in order.
	struct tk_window frames; // The segment that holds .eh_frame_hdr and .eh_frame.
	// Its instructions, from which rows are inferred for code with no table. May be empty.
	struct tk_window text;
	// Unless NULL, finds rows that .eh_frame lacks in a table of another kind, such as Go's.
	bool (*find_row)(const struct tk_unwind_module *module, uint64_t address,
			 struct tk_row *out);
};

// What a runtime has said of code that it generated.
enum tk_runtime_code {
	TK_CODE_OF_NO_RUNTIME,
	TK_CODE_WITH_FRAMES, // A function of V8's, which keeps a frame pointer.
	TK_CODE_STUB,        // One of V8's stubs and bytecode handlers, which mostly do not.
	TK_CODE_TRAMPOLINE,  // One of Python's, which only make a call.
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
	// Whether an address outside every module holds code. If this is NULL, a caller there is
	// accepted only if its frame pointer leads to a valid frame.
	bool (*is_generated_code)(struct tk_unwind_target *target, uint64_t address);
	// Unless NULL, it is called before a module's windows are read, so that they can be filled
	// in late. `text` need hold no more than the module's code from `start` to `end`.
	void (*load)(struct tk_unwind_target *target, const struct tk_unwind_module *module,
		     uint64_t start, uint64_t end);
	// May be NULL.
	enum tk_runtime_code (*runtime_code)(struct tk_unwind_target *target, uint64_t address);
	// Unless NULL, it is asked for a frame pointer that a rule needs and the walk was not
	// given. `frame_key` is the frame's. It may give 0.
	uint64_t (*recover_fp)(struct tk_unwind_target *target, const struct tk_frame_regs *frame,
			       uint64_t frame_key);
};

enum tk_walk_end {
	TK_WALK_UNFINISHED,
	TK_WALK_OUTERMOST,   // The start of the thread, process or coroutine.
	TK_WALK_NO_RULE,     // Code with no unwind table, and no frame pointer to trust.
	TK_WALK_BAD_MEMORY,  // The rule led outside the stack.
	TK_WALK_BAD_RULE,    // The rule cannot be followed, or leads nowhere.
	TK_WALK_NO_REGISTER, // The rule needs a register that the walk was not given.
};

// Registers by their DWARF numbers.
struct tk_regs {
	uint64_t value[32];
	uint32_t known;  // A bit for each.
	bool after_call; // `pc` is a return address, not an interrupted instruction.
	uint64_t pc;
};

// The target's stack, and the last window on it.
struct tk_stack_reader {
	struct tk_unwind_target *target;
	struct tk_window window;
};

// Fills in all but `key_offset` for a binary loaded at `bias`. The windows are on this process.
void tk_unwind_module_describe(struct tk_unwind_module *module, const Elf64_Phdr *headers,
			       size_t count, uint64_t bias);

// Moves the window to the word at `address`, and reads nothing.
bool tk_stack_reach(struct tk_stack_reader *stack, uint64_t address);
bool tk_stack_read(struct tk_stack_reader *stack, uint64_t address, uint64_t *out);

TK_INLINE bool tk_window_holds(const struct tk_window *window, uint64_t address, uint64_t size)
{
	return address >= window->start && address <= window->end && size <= window->end - address;
}

TK_INLINE bool tk_window_read(const struct tk_window *window, uint64_t address, uint64_t *out)
{
	if (TK_UNLIKELY(!tk_window_holds(window, address, sizeof *out)))
		return false;
	__builtin_memcpy(out, window->bytes + (address - window->start), sizeof *out);
	return true;
}

// Reads from `address` to the window's end. Offsets count from the window's start.
TK_INLINE struct tk_cursor tk_window_cursor(const struct tk_window *window, uint64_t address)
{
	struct tk_cursor in = tk_cursor_over(window->bytes, window->end - window->start);
	tk_cursor_bytes(&in, address - window->start);
	return in;
}

TK_INLINE bool tk_regs_has(const struct tk_regs *regs, uint64_t number)
{
	return number < TK_COUNT(regs->value) && (regs->known >> number & 1);
}

TK_INLINE void tk_regs_set(struct tk_regs *regs, unsigned number, uint64_t value)
{
	regs->value[number] = value;
	regs->known |= UINT32_C(1) << number;
}
