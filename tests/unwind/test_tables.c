// Reads every address of real libraries: their tables against libdw's reading, and the rows that
// are inferred from their code against their tables.
#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <link.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

#include "own_process.h"
#include "unwind/cfi.h"
#include "unwind/x86_64_decode.h"

struct library {
	const struct tk_unwind_module *module;
	const char *path;
	uint64_t bias;
};

static struct library load(const char *name)
{
	void *handle = dlopen(name, RTLD_LAZY);
	assert_non_null(handle);
	const struct link_map *map;
	assert_int_equal(dlinfo(handle, RTLD_DI_LINKMAP, &map), 0);
	struct tk_unwind_target *target = own_process_scan();
	return (struct library){target->find_module(target, (uintptr_t)map->l_ld), map->l_name,
				map->l_addr};
}

static void assert_same_cfa(const struct tk_row *row, Dwarf_Frame *frame)
{
	Dwarf_Op *ops;
	size_t count;
	assert_int_equal(dwarf_frame_cfa(frame, &ops, &count), 0);
	bool simple = count == 1 && ops[0].atom == DW_OP_bregx;
	assert_int_equal(row->cfa_register, simple ? ops[0].number : TK_CFA_EXPRESSION);
	if (simple)
		assert_int_equal(row->cfa_operand, ops[0].number2);
}

static void assert_same_column(const struct tk_row *row, Dwarf_Frame *frame, int column)
{
	Dwarf_Op room[3];
	Dwarf_Op *ops;
	size_t count;
	assert_int_equal(dwarf_frame_register(frame, column, room, &ops, &count), 0);
	enum tk_column_kind kind = row->kind[column];
	if (count == 0) { // libdw calls a register that no call preserves undefined.
		assert_true(kind == TK_COLUMN_SAME || kind == TK_COLUMN_UNDEFINED);
		assert_true(column != TK_REG_RETURN || kind == TK_COLUMN_UNDEFINED);
	} else if (ops != room) {
		assert_true(kind == TK_COLUMN_AT_EXPRESSION || kind == TK_COLUMN_IS_EXPRESSION);
	} else if (ops[0].atom == DW_OP_regx) {
		assert_int_equal(kind, TK_COLUMN_IN_REGISTER);
		assert_int_equal(row->operand[column], ops[0].number);
	} else if (ops[count - 1].atom == DW_OP_stack_value) {
		assert_true(column == TK_REG_SP ? kind == TK_COLUMN_SAME
						: kind == TK_COLUMN_IS_OFFSET);
	} else {
		assert_int_equal(kind, TK_COLUMN_AT_OFFSET);
		assert_int_equal((int64_t)row->operand[column], count > 1 ? ops[1].number : 0);
	}
}

static bool same_row(const struct tk_row *a, const struct tk_row *b)
{
	return a->cfa_register == b->cfa_register && a->cfa_operand == b->cfa_operand &&
	       !memcmp(a->kind, b->kind, sizeof a->kind) &&
	       !memcmp(a->operand, b->operand, sizeof a->operand);
}

// Checks the run of addresses that libdw gives one row for, and returns where it ends.
static uint64_t check_run(const struct library *library, Dwarf_CFI *oracle, uint64_t address)
{
	struct tk_fde fde;
	Dwarf_Frame *frame;
	bool found = tk_fde_find(library->module, address, &fde);
	assert_int_equal(found, !dwarf_cfi_addrframe(oracle, address - library->bias, &frame));
	if (!found)
		return address + 1;

	struct tk_row row;
	Dwarf_Addr end;
	bool signal;
	dwarf_frame_info(frame, NULL, &end, &signal);
	assert_true(tk_cfi_find_row(&fde, address, &row));
	assert_int_equal(row.signal, signal);
	assert_same_cfa(&row, frame);
	for (int column = 0; column < TK_COLUMNS; column++)
		assert_same_column(&row, frame, column);
	free(frame);

	while (++address < library->bias + end) {
		struct tk_row next;
		assert_true(tk_fde_find(library->module, address, &fde) &&
			    tk_cfi_find_row(&fde, address, &next) && same_row(&row, &next));
	}
	return address;
}

static void every_row_is_as_libdw_reads_it(void **state)
{
	struct library library = load(*state);
	int fd = open(library.path, O_RDONLY | O_CLOEXEC);
	elf_version(EV_CURRENT);
	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	Dwarf_CFI *oracle = dwarf_getcfi_elf(elf);
	assert_non_null(oracle);

	const struct tk_window *text = &library.module->text;
	assert_true(text->end - text->start > 500000);
	for (uint64_t address = text->start; address < text->end;)
		address = check_run(&library, oracle, address);
	dwarf_cfi_end(oracle);
	elf_end(elf);
	close(fd);
}

static void a_table_without_an_index_is_searched_in_order(void **state)
{
	const struct tk_unwind_module *indexed = load("libc.so.6").module;
	struct tk_fde_index index;
	assert_true(tk_fde_index_open(&indexed->frames, indexed->eh_frame_hdr, &index));
	struct tk_unwind_module bare = *indexed;
	bare.eh_frame_hdr = 0;
	bare.eh_frame = index.eh_frame;
	for (uint64_t address = bare.text.start; address < bare.text.end; address += 9973) {
		struct tk_fde expected = {0};
		struct tk_fde fde = {0};
		bool found = tk_fde_find(indexed, address, &expected);
		assert_int_equal(tk_fde_find(&bare, address, &fde), found);
		assert_true(!found || fde.start == expected.start);
	}
}

struct tally {
	int instructions;
	int right;
	int wrong;
};

static void infer_at(const struct tk_window *text, const struct tk_fde *fde, uint64_t address,
		     struct tally *tally)
{
	struct tk_row table;
	struct tk_row row;
	assert_true(tk_cfi_find_row(fde, address, &table));
	if (table.cfa_register != TK_REG_SP)
		return;
	tally->instructions++;
	if (tk_cpu_infer_row(text, &(struct tk_regs){.pc = address}, &row) != TK_INFERRED_RETURN ||
	    row.cfa_register != TK_REG_SP)
		return;
	*(row.cfa_operand == table.cfa_operand ? &tally->right : &tally->wrong) += 1;
}

// A wrong inference, after a call that does not return, is caught later by its return address.
static void code_tells_what_its_table_does(void **state)
{
	const struct tk_unwind_module *module = load(*state).module;
	struct tally tally = {0};
	unsigned count = 0;
	for (uint64_t address = module->text.start; address < module->text.end;) {
		struct tk_fde fde;
		if (!tk_fde_find(module, address, &fde) || fde.signal) {
			address++;
			continue;
		}
		while (address < fde.end) {
			struct tk_x86_instruction instruction =
				tk_x86_decode(&module->text, address);
			assert_in_range(instruction.length, 1, 15);
			if (instruction.effect != TK_X86_PADDING && count++ % 8 == 0)
				infer_at(&module->text, &fde, address, &tally);
			address += instruction.length;
		}
		assert_int_equal(address, fde.end);
	}
	print_message("of %d: %d right, %d wrong\n", tally.instructions, tally.right, tally.wrong);
	assert_true(tally.right > 0.85 * tally.instructions);
	assert_true(tally.wrong < 0.02 * tally.instructions);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_prestate(every_row_is_as_libdw_reads_it, "libc.so.6"),
		cmocka_unit_test_prestate(every_row_is_as_libdw_reads_it, "libstdc++.so.6"),
		cmocka_unit_test(a_table_without_an_index_is_searched_in_order),
		cmocka_unit_test_prestate(code_tells_what_its_table_does, "libc.so.6"),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
