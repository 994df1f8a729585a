// The stack machine of DWARF 5, section 2.5, without the operations that section 6.4.2 rules out.
#include "unwind/expression.h"

#include "unwind/registers.h"

enum {
	OP_DEREF = 0x06,
	OP_CONST1U = 0x08,
	OP_CONST8S = 0x0f,
	OP_CONSTU,
	OP_CONSTS,
	OP_DUP,
	OP_DROP,
	OP_OVER,
	OP_PICK,
	OP_SWAP,
	OP_ROT,
	OP_ABS = 0x19,
	OP_AND,
	OP_DIV,
	OP_MINUS,
	OP_MOD,
	OP_MUL,
	OP_NEG,
	OP_NOT,
	OP_OR,
	OP_PLUS,
	OP_PLUS_UCONST,
	OP_SHL,
	OP_SHR,
	OP_SHRA,
	OP_XOR,
	OP_BRA,
	OP_EQ,
	OP_GE,
	OP_GT,
	OP_LE,
	OP_LT,
	OP_NE,
	OP_SKIP,
	OP_LIT0,
	OP_LIT31 = 0x4f,
	OP_BREG0 = 0x70,
	OP_BREG31 = 0x8f,
	OP_BREGX = 0x92,
	OP_DEREF_SIZE = 0x94,
	OP_NOP = 0x96,
};

// Branches can loop. Real expressions have a dozen operations.
enum {
	MAX_OPERATIONS = 256
};

struct machine {
	const struct tk_expression_scope *scope;
	struct tk_cursor in; // Its origin is the first operation.
	uint64_t values[16];
	unsigned count;
	enum tk_walk_end end;
};

TK_INLINE uint64_t fail(struct machine *machine, enum tk_walk_end end)
{
	if (!machine->end)
		machine->end = end;
	return 0;
}

TK_SIGSAFE static void push(struct machine *machine, uint64_t value)
{
	if (machine->count < TK_COUNT(machine->values))
		machine->values[machine->count++] = value;
	else
		fail(machine, TK_WALK_BAD_RULE);
}

TK_SIGSAFE static uint64_t pop(struct machine *machine)
{
	return machine->count ? machine->values[--machine->count] : fail(machine, TK_WALK_BAD_RULE);
}

TK_SIGSAFE static uint64_t peek(struct machine *machine, unsigned depth)
{
	if (depth >= machine->count)
		return fail(machine, TK_WALK_BAD_RULE);
	return machine->values[machine->count - 1 - depth];
}

// Moves the top value down under `depth` others.
TK_SIGSAFE static void sink(struct machine *machine, unsigned depth)
{
	peek(machine, depth);
	for (unsigned i = machine->count - 1; !machine->end && depth--; i--) {
		uint64_t top = machine->values[i];
		machine->values[i] = machine->values[i - 1];
		machine->values[i - 1] = top;
	}
}

TK_SIGSAFE static uint64_t register_plus_offset(struct machine *machine, uint64_t number)
{
	const struct tk_regs *regs = machine->scope->regs;
	uint64_t offset = (uint64_t)tk_cursor_sleb(&machine->in);
	if (number == TK_REG_PC)
		return regs->pc + offset;
	if (!tk_regs_has(regs, number))
		return fail(machine, TK_WALK_NO_REGISTER);
	return regs->value[number] + offset;
}

TK_SIGSAFE static uint64_t load(struct machine *machine, unsigned size)
{
	uint64_t value;
	if (size < 1 || size > 8)
		return fail(machine, TK_WALK_BAD_RULE);
	if (!tk_stack_read(machine->scope->stack, pop(machine), &value))
		return fail(machine, TK_WALK_BAD_MEMORY);
	return value & UINT64_MAX >> (64 - 8 * size);
}

TK_SIGSAFE static void branch(struct machine *machine, bool taken)
{
	struct tk_cursor *in = &machine->in;
	int16_t distance = (int16_t)tk_cursor_u16(in);
	if (!taken)
		return;
	uint64_t offset = tk_cursor_offset(in) + (uint64_t)distance;
	in->at = in->origin;
	tk_cursor_bytes(in, offset);
}

// The constants come in pairs, unsigned then signed, of 1, 2, 4 and 8 bytes.
TK_SIGSAFE static uint64_t constant(struct tk_cursor *in, unsigned op)
{
	bool is_signed = op & 1;
	switch ((op - OP_CONST1U) / 2) {
	case 0:
		return is_signed ? (uint64_t)(int8_t)tk_cursor_u8(in) : tk_cursor_u8(in);
	case 1:
		return is_signed ? (uint64_t)(int16_t)tk_cursor_u16(in) : tk_cursor_u16(in);
	case 2:
		return is_signed ? (uint64_t)(int32_t)tk_cursor_u32(in) : tk_cursor_u32(in);
	default:
		return tk_cursor_u64(in);
	}
}

TK_SIGSAFE static uint64_t binary(struct machine *machine, unsigned op)
{
	uint64_t b = pop(machine);
	uint64_t a = pop(machine);
	switch (op) {
	case OP_AND:
		return a & b;
	case OP_OR:
		return a | b;
	case OP_XOR:
		return a ^ b;
	case OP_PLUS:
		return a + b;
	case OP_MINUS:
		return a - b;
	case OP_MUL:
		return a * b;
	case OP_DIV:
		if (b == UINT64_MAX) // The one quotient that can overflow, and trap.
			return -a;
		return b ? (uint64_t)((int64_t)a / (int64_t)b) : fail(machine, TK_WALK_BAD_RULE);
	case OP_MOD:
		return b ? a % b : fail(machine, TK_WALK_BAD_RULE);
	case OP_SHL:
		return b < 64 ? a << b : 0;
	case OP_SHR:
		return b < 64 ? a >> b : 0;
	case OP_SHRA:
		return (uint64_t)((int64_t)a >> TK_MIN(b, 63U));
	case OP_EQ:
		return a == b;
	case OP_NE:
		return a != b;
	case OP_GE:
		return (int64_t)a >= (int64_t)b;
	case OP_GT:
		return (int64_t)a > (int64_t)b;
	case OP_LE:
		return (int64_t)a <= (int64_t)b;
	case OP_LT:
		return (int64_t)a < (int64_t)b;
	default:
		return fail(machine, TK_WALK_BAD_RULE);
	}
}

// The result of an operation that pushes one.
TK_SIGSAFE static uint64_t compute(struct machine *machine, unsigned op)
{
	switch (op) {
	case OP_LIT0 ... OP_LIT31:
		return op - OP_LIT0;
	case OP_CONST1U ... OP_CONST8S:
		return constant(&machine->in, op);
	case OP_CONSTU:
		return tk_cursor_uleb(&machine->in);
	case OP_CONSTS:
		return (uint64_t)tk_cursor_sleb(&machine->in);
	case OP_BREG0 ... OP_BREG31:
		return register_plus_offset(machine, op - OP_BREG0);
	case OP_BREGX:
		return register_plus_offset(machine, tk_cursor_uleb(&machine->in));
	case OP_DEREF:
		return load(machine, 8);
	case OP_DEREF_SIZE:
		return load(machine, tk_cursor_u8(&machine->in));
	case OP_DUP:
		return peek(machine, 0);
	case OP_OVER:
		return peek(machine, 1);
	case OP_PICK:
		return peek(machine, tk_cursor_u8(&machine->in));
	case OP_ABS:
		return (int64_t)peek(machine, 0) < 0 ? -pop(machine) : pop(machine);
	case OP_NEG:
		return -pop(machine);
	case OP_NOT:
		return ~pop(machine);
	case OP_PLUS_UCONST:
		return pop(machine) + tk_cursor_uleb(&machine->in);
	default:
		return binary(machine, op);
	}
}

TK_SIGSAFE static void execute(struct machine *machine, unsigned op)
{
	if (op == OP_DROP)
		pop(machine);
	else if (op == OP_SWAP || op == OP_ROT)
		sink(machine, op == OP_SWAP ? 1 : 2);
	else if (op == OP_SKIP || op == OP_BRA)
		branch(machine, op == OP_SKIP || pop(machine));
	else if (op != OP_NOP)
		push(machine, compute(machine, op));
}

TK_SIGSAFE enum tk_walk_end tk_expression_evaluate(const struct tk_expression_scope *scope,
						   int64_t offset, const uint64_t *cfa,
						   uint64_t *out)
{
	struct tk_cursor in =
		tk_window_cursor(scope->frames, scope->frames->start + (uint64_t)offset);
	struct machine machine = {.scope = scope, .in = tk_cursor_take(&in, tk_cursor_uleb(&in))};
	machine.in.origin = machine.in.at;
	if (cfa)
		push(&machine, *cfa);

	for (unsigned done = 0; !machine.end && tk_cursor_left(&machine.in); done++) {
		execute(&machine, tk_cursor_u8(&machine.in));
		if (machine.in.failed || done == MAX_OPERATIONS)
			fail(&machine, TK_WALK_BAD_RULE);
	}
	*out = pop(&machine);
	return machine.end;
}
