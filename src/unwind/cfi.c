// The call frame instructions of DWARF 5, section 6.4.2. They have no jumps, so a program ends.
#include "unwind/cfi.h"

enum {
	CFA_NOP,
	CFA_SET_LOC,
	CFA_ADVANCE_LOC1,
	CFA_ADVANCE_LOC2,
	CFA_ADVANCE_LOC4,
	CFA_OFFSET_EXTENDED,
	CFA_RESTORE_EXTENDED,
	CFA_UNDEFINED,
	CFA_SAME_VALUE,
	CFA_REGISTER,
	CFA_REMEMBER_STATE,
	CFA_RESTORE_STATE,
	CFA_DEF_CFA,
	CFA_DEF_CFA_REGISTER,
	CFA_DEF_CFA_OFFSET,
	CFA_DEF_CFA_EXPRESSION,
	CFA_EXPRESSION,
	CFA_OFFSET_EXTENDED_SF,
	CFA_DEF_CFA_SF,
	CFA_DEF_CFA_OFFSET_SF,
	CFA_VAL_OFFSET,
	CFA_VAL_OFFSET_SF,
	CFA_VAL_EXPRESSION,
	CFA_AARCH64_NEGATE_RA_STATE_WITH_PC = 0x2c,
	CFA_AARCH64_NEGATE_RA_STATE,
	CFA_GNU_ARGS_SIZE = 0x2e,
	CFA_GNU_NEGATIVE_OFFSET_EXTENDED,
	// These hold an operand in their low six bits.
	CFA_ADVANCE_LOC = 0x40,
	CFA_OFFSET = 0x80,
	CFA_RESTORE = 0xc0,
	CFA_OPERAND = 0x3f,
};

struct state {
	struct tk_row row;
	int64_t cfa_offset; // Kept across a CFA expression, as hand-written tables expect.
};

struct machine {
	const struct tk_fde *fde;
	struct tk_cursor in;
	uint64_t location;
	struct state now;
	struct tk_row initial;
	struct state remembered[4]; // Compilers use one.
	unsigned remembered_count;
};

TK_SIGSAFE static uint64_t read_unsigned(struct machine *machine)
{
	return tk_cursor_uleb(&machine->in);
}

TK_SIGSAFE static int64_t read_scaled(struct machine *machine, bool is_signed)
{
	uint64_t n = is_signed ? (uint64_t)tk_cursor_sleb(&machine->in) : read_unsigned(machine);
	return (int64_t)(n * (uint64_t)machine->fde->data_alignment);
}

// Steps over an expression, and returns its offset.
TK_SIGSAFE static int64_t skip_expression(struct machine *machine)
{
	size_t offset = tk_cursor_offset(&machine->in);
	tk_cursor_bytes(&machine->in, read_unsigned(machine));
	return (int64_t)offset;
}

TK_SIGSAFE static void define_column(struct machine *machine, unsigned op, uint64_t column)
{
	enum tk_column_kind kind = TK_COLUMN_SAME;
	int64_t operand = 0;
	switch (op) {
	case CFA_OFFSET_EXTENDED:
	case CFA_OFFSET_EXTENDED_SF:
		kind = TK_COLUMN_AT_OFFSET;
		operand = read_scaled(machine, op == CFA_OFFSET_EXTENDED_SF);
		break;
	case CFA_GNU_NEGATIVE_OFFSET_EXTENDED:
		kind = TK_COLUMN_AT_OFFSET;
		operand = (int64_t)(0 - (uint64_t)read_scaled(machine, false));
		break;
	case CFA_VAL_OFFSET:
	case CFA_VAL_OFFSET_SF:
		kind = TK_COLUMN_IS_OFFSET;
		operand = read_scaled(machine, op == CFA_VAL_OFFSET_SF);
		break;
	case CFA_EXPRESSION:
	case CFA_VAL_EXPRESSION:
		kind = op == CFA_EXPRESSION ? TK_COLUMN_AT_EXPRESSION : TK_COLUMN_IS_EXPRESSION;
		operand = skip_expression(machine);
		break;
	case CFA_REGISTER:
		kind = TK_COLUMN_IN_REGISTER;
		operand = (int64_t)read_unsigned(machine);
		break;
	case CFA_RESTORE_EXTENDED:
		if (column >= TK_COLUMNS)
			return;
		kind = machine->initial.kind[column];
		operand = machine->initial.operand[column];
		break;
	case CFA_UNDEFINED:
		kind = TK_COLUMN_UNDEFINED;
		break;
	case CFA_SAME_VALUE:
		break;
	default:
		machine->in.failed = true;
	}
	tk_row_set(&machine->now.row, column, kind, operand);
}

TK_SIGSAFE static void define_cfa(struct machine *machine, unsigned op)
{
	struct state *now = &machine->now;
	if (op == CFA_DEF_CFA_EXPRESSION) {
		now->row.cfa_register = TK_CFA_EXPRESSION;
		now->row.cfa_operand = skip_expression(machine);
		return;
	}
	if (op != CFA_DEF_CFA_OFFSET && op != CFA_DEF_CFA_OFFSET_SF) {
		uint64_t number = read_unsigned(machine);
		now->row.cfa_register = number < TK_COLUMNS ? (uint8_t)number : TK_CFA_UNDEFINED;
	}
	if (op == CFA_DEF_CFA || op == CFA_DEF_CFA_OFFSET)
		now->cfa_offset = (int64_t)read_unsigned(machine);
	else if (op != CFA_DEF_CFA_REGISTER)
		now->cfa_offset = read_scaled(machine, true);
	if (now->row.cfa_register != TK_CFA_EXPRESSION)
		now->row.cfa_operand = now->cfa_offset;
}

TK_SIGSAFE static void change_row(struct machine *machine, unsigned op)
{
	switch (op) {
	case CFA_NOP:
	// Every return address is stripped, whether it is signed or not.
	case CFA_AARCH64_NEGATE_RA_STATE_WITH_PC:
	case CFA_AARCH64_NEGATE_RA_STATE:
		break;
	case CFA_GNU_ARGS_SIZE:
		read_unsigned(machine);
		break;
	case CFA_REMEMBER_STATE:
		if (machine->remembered_count < TK_COUNT(machine->remembered))
			machine->remembered[machine->remembered_count++] = machine->now;
		else
			machine->in.failed = true;
		break;
	case CFA_RESTORE_STATE:
		if (machine->remembered_count)
			machine->now = machine->remembered[--machine->remembered_count];
		else
			machine->in.failed = true;
		break;
	case CFA_DEF_CFA ... CFA_DEF_CFA_EXPRESSION:
	case CFA_DEF_CFA_SF:
	case CFA_DEF_CFA_OFFSET_SF:
		define_cfa(machine, op);
		break;
	case CFA_OFFSET ... CFA_OFFSET + CFA_OPERAND:
		define_column(machine, CFA_OFFSET_EXTENDED, op & CFA_OPERAND);
		break;
	case CFA_RESTORE ... CFA_RESTORE + CFA_OPERAND:
		define_column(machine, CFA_RESTORE_EXTENDED, op & CFA_OPERAND);
		break;
	default:
		define_column(machine, op, read_unsigned(machine));
	}
}

// Completes the row at `location`, and returns where the next one starts.
TK_SIGSAFE static uint64_t run_row(struct machine *machine)
{
	struct tk_cursor *in = &machine->in;
	uint64_t unit = machine->fde->code_alignment;
	while (tk_cursor_left(in) && !in->failed) {
		unsigned op = tk_cursor_u8(in);
		switch (op) {
		case CFA_ADVANCE_LOC ... CFA_ADVANCE_LOC + CFA_OPERAND:
			return machine->location + unit * (op & CFA_OPERAND);
		case CFA_ADVANCE_LOC1:
			return machine->location + unit * tk_cursor_u8(in);
		case CFA_ADVANCE_LOC2:
			return machine->location + unit * tk_cursor_u16(in);
		case CFA_ADVANCE_LOC4:
			return machine->location + unit * tk_cursor_u32(in);
		case CFA_SET_LOC:
			return tk_fde_read_address(machine->fde, in);
		default:
			change_row(machine, op);
		}
	}
	return UINT64_MAX;
}

TK_SIGSAFE static void start(struct machine *machine, const struct tk_fde *fde)
{
	machine->fde = fde;
	machine->location = fde->start;
	machine->remembered_count = 0;
	machine->initial = (struct tk_row){.cfa_register = TK_CFA_UNDEFINED, .signal = fde->signal};
	machine->now = (struct state){.row = machine->initial};
	machine->in = fde->common_program;
	run_row(machine);
	machine->initial = machine->now.row;
	if (!machine->in.failed)
		machine->in = fde->program;
}

TK_SIGSAFE bool tk_cfi_find_row(const struct tk_fde *fde, uint64_t address, struct tk_row *out)
{
	struct machine machine;
	start(&machine, fde);
	while (machine.location <= address && machine.location < fde->end)
		machine.location = run_row(&machine);
	*out = machine.now.row;
	return !machine.in.failed;
}

TK_SIGSAFE uint64_t tk_cfi_find_frame_setup(const struct tk_fde *fde, struct tk_row *out)
{
	struct machine machine;
	start(&machine, fde);
	while (machine.location < fde->end) {
		uint64_t next = run_row(&machine);
		if (machine.now.row.cfa_register == TK_REG_FP && !machine.in.failed) {
			*out = machine.now.row;
			return machine.location;
		}
		machine.location = next;
	}
	return 0;
}
