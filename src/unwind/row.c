// Applies a row to every register: the slow and general way from a frame to its caller.
#include "unwind/row.h"

#include "unwind/expression.h"

struct step {
	const struct tk_row *row;
	struct tk_expression_scope scope;
	uint64_t cfa;
};

TK_INLINE enum tk_walk_end read_register(const struct tk_regs *regs, uint64_t number, uint64_t *out)
{
	if (!tk_regs_has(regs, number))
		return TK_WALK_NO_REGISTER;
	*out = regs->value[number];
	return TK_WALK_UNFINISHED;
}

TK_SIGSAFE static enum tk_walk_end find_cfa(struct step *step)
{
	const struct tk_row *row = step->row;
	if (row->cfa_register == TK_CFA_UNDEFINED)
		return TK_WALK_BAD_RULE;
	if (row->cfa_register == TK_CFA_EXPRESSION)
		return tk_expression_evaluate(&step->scope, row->cfa_operand, NULL, &step->cfa);
	enum tk_walk_end end = read_register(step->scope.regs, row->cfa_register, &step->cfa);
	step->cfa += (uint64_t)row->cfa_operand;
	return end;
}

// Compilers leave a register's rule in force after the epilogue has popped it. The slot is then
// below the stack pointer or, if it counts from the restored frame pointer, anywhere.
TK_INLINE bool is_popped(const struct step *step, unsigned column, uint64_t slot, bool readable)
{
	const struct tk_regs *regs = step->scope.regs;
	if (regs->after_call || step->row->signal || column == TK_REG_RETURN)
		return false;
	if (slot < regs->value[TK_REG_SP])
		return !readable;
	return step->row->kind[column] == TK_COLUMN_AT_EXPRESSION && slot >= step->cfa &&
	       step->row->cfa_register != TK_CFA_EXPRESSION;
}

TK_SIGSAFE static enum tk_walk_end find_column(const struct step *step, unsigned column,
					       uint64_t *slot, uint64_t *out)
{
	const struct tk_regs *regs = step->scope.regs;
	int64_t operand = step->row->operand[column];
	*slot = 0;
	switch ((enum tk_column_kind)step->row->kind[column]) {
	case TK_COLUMN_SAME:
		return read_register(regs, column, out);
	case TK_COLUMN_UNDEFINED:
		return TK_WALK_NO_REGISTER;
	case TK_COLUMN_IN_REGISTER:
		return read_register(regs, (uint64_t)operand, out);
	case TK_COLUMN_IS_OFFSET:
		*out = step->cfa + (uint64_t)operand;
		return TK_WALK_UNFINISHED;
	case TK_COLUMN_IS_EXPRESSION:
		return tk_expression_evaluate(&step->scope, operand, &step->cfa, out);
	case TK_COLUMN_AT_OFFSET:
		*slot = step->cfa + (uint64_t)operand;
		break;
	case TK_COLUMN_AT_EXPRESSION: {
		enum tk_walk_end end =
			tk_expression_evaluate(&step->scope, operand, &step->cfa, slot);
		if (end)
			return end;
	}
	}
	bool readable = tk_stack_read(step->scope.stack, *slot, out);
	if (is_popped(step, column, *slot, readable))
		return read_register(regs, column, out);
	return readable ? TK_WALK_UNFINISHED : TK_WALK_BAD_MEMORY;
}

TK_SIGSAFE enum tk_walk_end tk_row_follow(const struct tk_row *row, const struct tk_window *frames,
					  struct tk_stack_reader *stack,
					  const struct tk_regs *callee, struct tk_regs *caller,
					  uint64_t *pc_slot)
{
	if (row->kind[TK_REG_RETURN] == TK_COLUMN_UNDEFINED)
		return TK_WALK_OUTERMOST;

	struct step step = {.row = row, .scope = {frames, stack, callee}};
	unsigned pc_column = row->kind[TK_REG_PC] == TK_COLUMN_SAME ? TK_REG_RETURN : TK_REG_PC;
	enum tk_walk_end end = find_cfa(&step);
	if (!end)
		end = find_column(&step, pc_column, pc_slot, &caller->pc);
	if (end)
		return end;

	caller->pc = tk_strip_signature(caller->pc);
	caller->known = 0;
	caller->after_call = !row->signal;
	tk_regs_set(caller, TK_REG_SP, step.cfa);
	for (unsigned column = 0; column < TK_REG_PC; column++) {
		bool same = row->kind[column] == TK_COLUMN_SAME;
		if (column == pc_column || (same && !(TK_PRESERVED_REGS >> column & 1)))
			continue;
		uint64_t slot;
		uint64_t value;
		end = find_column(&step, column, &slot, &value);
		if (!end)
			tk_regs_set(caller, column, value);
		else if (column == TK_REG_SP)
			return end;
	}
	return TK_WALK_UNFINISHED;
}
