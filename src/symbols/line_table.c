// One compilation unit's source lines, by address: runs the line program of DWARF 2 to 5.
#include "symbols/line_table.h"

#include <dwarf.h>

struct machine {
	struct tk_line_table *table;
	uint64_t code_start;
	struct tk_cursor program;
	uint8_t address_step;
	int8_t line_base;
	uint8_t line_range;
	uint8_t opcode_base;
	const uint8_t *operand_counts; // For opcodes from 1.

	struct tk_line at;
	size_t first_row; // Of the sequence.
};

static const struct tk_line sequence_start = {.file = 1, .line = 1};

static bool read_header(struct machine *machine, struct tk_cursor in)
{
	uint64_t size = tk_cursor_u32(&in);
	bool wide = size == UINT32_MAX;
	struct tk_cursor unit = tk_cursor_take(&in, wide ? tk_cursor_u64(&in) : size);
	uint16_t version = tk_cursor_u16(&unit);
	if (version >= 5)
		tk_cursor_bytes(&unit, 2); // The sizes of an address and of a segment selector.
	struct tk_cursor header =
		tk_cursor_take(&unit, wide ? tk_cursor_u64(&unit) : tk_cursor_u32(&unit));
	machine->program = unit;
	machine->address_step = tk_cursor_u8(&header);
	// Operations per instruction, and whether rows are statements.
	tk_cursor_bytes(&header, version >= 4 ? 2 : 1);
	machine->line_base = (int8_t)tk_cursor_u8(&header);
	machine->line_range = tk_cursor_u8(&header);
	machine->opcode_base = tk_cursor_u8(&header);
	machine->operand_counts = tk_cursor_bytes(&header, machine->opcode_base - 1U);
	return !header.failed && version >= 2 && version <= 5 && machine->line_range;
}

// Of several rows at one address, the last is the one that describes the instruction.
static void add_row(struct machine *machine)
{
	struct tk_line_table *table = machine->table;
	if (table->rows.count > machine->first_row &&
	    table->rows.items[table->rows.count - 1].address == machine->at.address)
		table->rows.count--;
	TK_PUSH(table->rows, machine->at);
}

static void end_sequence(struct machine *machine)
{
	struct tk_line_table *table = machine->table;
	uint64_t count = table->rows.count - machine->first_row;
	uint64_t start = count ? table->rows.items[machine->first_row].address : 0;
	if (count && start >= machine->code_start && start < machine->at.address)
		tk_ranges_add(&table->sequences, start, machine->at.address,
			      count << 32 | machine->first_row);
	else
		table->rows.count = machine->first_row;
	machine->first_row = table->rows.count;
	machine->at = sequence_start;
}

static void run_extended(struct machine *machine)
{
	struct tk_cursor in = tk_cursor_take(&machine->program, tk_cursor_uleb(&machine->program));
	uint8_t opcode = tk_cursor_u8(&in);
	if (opcode == DW_LNE_end_sequence)
		end_sequence(machine);
	else if (opcode == DW_LNE_set_address)
		machine->at.address =
			tk_cursor_left(&in) == 8 ? tk_cursor_u64(&in) : tk_cursor_u32(&in);
}

static void advance(struct machine *machine, uint64_t steps)
{
	machine->at.address += steps * machine->address_step;
}

static void run_standard(struct machine *machine, uint8_t opcode)
{
	struct tk_cursor *in = &machine->program;
	switch (opcode) {
	case DW_LNS_copy:
		add_row(machine);
		break;
	case DW_LNS_advance_pc:
		advance(machine, tk_cursor_uleb(in));
		break;
	case DW_LNS_const_add_pc:
		advance(machine, (UINT8_MAX - machine->opcode_base) / machine->line_range);
		break;
	case DW_LNS_fixed_advance_pc:
		machine->at.address += tk_cursor_u16(in);
		break;
	case DW_LNS_advance_line:
		machine->at.line += (uint32_t)tk_cursor_sleb(in);
		break;
	case DW_LNS_set_file:
		machine->at.file = (uint32_t)tk_cursor_uleb(in);
		break;
	default:
		for (unsigned i = 0; i < machine->operand_counts[opcode - 1]; i++)
			tk_cursor_uleb(in);
	}
}

static void run_special(struct machine *machine, uint8_t opcode)
{
	int number = opcode - machine->opcode_base;
	advance(machine, (uint64_t)(number / machine->line_range));
	machine->at.line += (uint32_t)(machine->line_base + number % machine->line_range);
	add_row(machine);
}

void tk_line_table_read(struct tk_line_table *table, struct tk_cursor in, uint64_t code_start)
{
	struct machine machine = {.table = table, .code_start = code_start, .at = sequence_start};
	if (!read_header(&machine, in))
		return;
	while (tk_cursor_left(&machine.program) && !machine.program.failed) {
		uint8_t opcode = tk_cursor_u8(&machine.program);
		if (opcode >= machine.opcode_base)
			run_special(&machine, opcode);
		else if (opcode)
			run_standard(&machine, opcode);
		else
			run_extended(&machine);
	}
	tk_ranges_sort(&table->sequences);
}

void tk_line_table_release(struct tk_line_table *table)
{
	TK_CLEAR(table->rows);
	tk_ranges_release(&table->sequences);
}

const struct tk_line *tk_line_table_find(const struct tk_line_table *table, uint64_t address)
{
	const struct tk_range *sequence = tk_ranges_find(&table->sequences, address);
	if (!sequence)
		return NULL;
	const struct tk_line *row = &table->rows.items[(uint32_t)sequence->value];
	for (size_t count = sequence->value >> 32; count > 1; count -= count / 2)
		if (row[count / 2].address <= address)
			row += count / 2;
	return row;
}
