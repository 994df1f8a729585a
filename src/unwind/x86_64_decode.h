// Decodes an x86-64 instruction just far enough to tell its length, and what it does to the stack
// and frame pointers and to the flow of control.
#pragma once

#include "unwind/target.h"

enum tk_x86_effect {
	TK_X86_OTHER,
	TK_X86_PADDING,    // A no-op, or the mark that starts a function.
	TK_X86_MOVE_SP,    // rsp += amount
	TK_X86_LOSE_SP,    // rsp = something else
	TK_X86_PUSH_FP,    // push rbp
	TK_X86_POP_FP,     // pop rbp
	TK_X86_LOAD_FP,    // rbp = [rsp + amount]
	TK_X86_FP_FROM_SP, // rbp = rsp + amount
	TK_X86_SP_FROM_FP, // rsp = rbp + amount
	TK_X86_LEAVE,      // rsp = rbp; pop rbp
	// The rest change the flow of control.
	TK_X86_CALL,        // To the next instruction + amount, as are the next two.
	TK_X86_JUMP,        // Always.
	TK_X86_BRANCH,      // Sometimes.
	TK_X86_CALL_GLOBAL, // Through the pointer at the next instruction + amount.
	TK_X86_CALL_OTHER,  // Through a register or other memory.
	TK_X86_JUMP_GLOBAL, // Through the pointer at the next instruction + amount.
	TK_X86_JUMP_OTHER,
	TK_X86_RETURN,
	TK_X86_STOP, // A trap, or not an instruction.
};

struct tk_x86_instruction {
	enum tk_x86_effect effect;
	uint32_t length;
	int64_t amount;
};

// Registers, as instructions number them.
enum {
	TK_X86_RAX = 0,
	TK_X86_RSP = 4,
	TK_X86_RBP = 5,
	TK_X86_RDI = 7,
	TK_X86_RIP = 16,
	TK_X86_NO_REGISTER
};

// The parts of an instruction's encoding.
struct tk_x86_fields {
	bool valid;
	bool vex; // It has a VEX or EVEX prefix, whose register bits are not read.
	bool short_operand;
	bool short_address;
	unsigned map; // 0 for the one-byte opcodes; then 1 for 0F, 2 for 0F 38, and so on.
	unsigned opcode;
	unsigned rex;
	unsigned reg;  // ModRM's register, or more of the opcode.
	unsigned rm;   // Its other operand, if that is a register.
	unsigned base; // Its other operand, if that is memory at a register plus `displacement`.
	int64_t displacement;
	const uint8_t *displacement_end; // In `text`, if `base` is TK_X86_RIP.
	int64_t immediate;               // 0 unless it takes 1 or 4 bytes.
};

struct tk_x86_instruction tk_x86_decode(const struct tk_window *text, uint64_t address);
struct tk_x86_instruction tk_x86_decode_fields(const struct tk_window *text, uint64_t address,
					       struct tk_x86_fields *fields);

TK_INLINE bool tk_x86_is_call(enum tk_x86_effect effect)
{
	return effect == TK_X86_CALL || effect == TK_X86_CALL_GLOBAL || effect == TK_X86_CALL_OTHER;
}
