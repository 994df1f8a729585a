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

struct tk_x86_instruction tk_x86_decode(const struct tk_window *text, uint64_t address);

TK_INLINE bool tk_x86_is_call(enum tk_x86_effect effect)
{
	return effect == TK_X86_CALL || effect == TK_X86_CALL_GLOBAL || effect == TK_X86_CALL_OTHER;
}
