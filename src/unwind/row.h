// A row of an unwind table: how to get a caller's registers at one instruction.
#pragma once

#include "unwind/registers.h"
#include "unwind/target.h"

enum tk_column_kind {
	TK_COLUMN_SAME,
	TK_COLUMN_UNDEFINED,
	TK_COLUMN_AT_OFFSET, // Saved at the CFA plus the operand.
	TK_COLUMN_IS_OFFSET,
	TK_COLUMN_IN_REGISTER,
	TK_COLUMN_AT_EXPRESSION, // The operand is its offset in the module's `frames`.
	TK_COLUMN_IS_EXPRESSION,
};

// In place of a register's number.
enum {
	TK_CFA_EXPRESSION = 0xfe,
	TK_CFA_UNDEFINED = 0xff
};

struct tk_row {
	int64_t cfa_operand; // The offset from `cfa_register`, or that of the expression.
	int32_t operand[TK_COLUMNS];
	uint8_t kind[TK_COLUMNS];
	uint8_t cfa_register;
	bool signal; // The caller was interrupted, so its pc is not a return address.
};

// Gets the caller's registers, and the address that its pc was read from (0 if from none).
// TK_WALK_UNFINISHED is success. Expressions are read from `frames`.
enum tk_walk_end tk_row_follow(const struct tk_row *row, const struct tk_window *frames,
			       struct tk_stack_reader *stack, const struct tk_regs *callee,
			       struct tk_regs *caller, uint64_t *pc_slot);

TK_INLINE void tk_row_set(struct tk_row *row, uint64_t column, enum tk_column_kind kind,
			  int64_t operand)
{
	if (column >= TK_COLUMNS)
		return;
	row->kind[column] = kind;
	row->operand[column] = (int32_t)operand;
	// Too far to be on a stack. It must not pass for undefined, which marks a root.
	if (operand != (int32_t)operand) {
		row->kind[column] = TK_COLUMN_IN_REGISTER;
		row->operand[column] = -1;
	}
}
