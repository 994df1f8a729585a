// Feeds the unwinder tables made by hand, whole and damaged. Sanitizers catch a stray read.
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#include "fuzz_eh_frame.h"
#include "unwind/cfi.h"
#include "unwind/expression.h"

#define BYTES(text) (const uint8_t *)(text), sizeof(text) - 1

// A header at 0x1000, with one FDE for the addresses from there to 0x1100.
static const char table[] = "\x01\x1b\x03\x3b\x10\0\0\0\x01\0\0\0\0\0\0\0\x2c\0\0\0"
			    "\x14\0\0\0\0\0\0\0\x01zR\0\x01\x78\x10\x01\x1b\x0c\x07\x08\x90\x01\0\0"
			    "\x2c\0\0\0\x1c\0\0\0\xcc\xff\xff\xff\0\x01\0\0\0"
			    "\x41\x0e\x10\x86\x02\x43\x0d\x06\x0a\x50\x0c\x07\x08\xc6\x41\x0b"
			    "\x50\x0f\x03\x76\x78\x06\x10\x06\x02\x76\0\x50\x09\x10\x05";

static void the_seed_is_a_table(void **state)
{
	struct tk_unwind_module module = {
		.eh_frame_hdr = 0x1000,
		.frames = {0x1000, 0x1000 + sizeof table - 1, (const uint8_t *)table},
	};
	struct tk_fde fde;
	struct tk_row row = {0};
	assert_true(tk_fde_find(&module, 0x1015, &fde) && tk_cfi_find_row(&fde, 0x1015, &row));
	assert_int_equal(row.cfa_register, TK_REG_FP);
	assert_int_equal(row.cfa_operand, 16);
	assert_int_equal(tk_cfi_find_frame_setup(&fde, &row), 0x1004);
	assert_false(tk_fde_find(&module, 0x1100, &fde));
}

static void S5_damaged_tables_end_the_walk(void **state)
{
	unsigned seed = 1;
	for (int round = 0; round < 20000; round++) {
		size_t size = round % 4 ? 400 : 2 + (size_t)rand_r(&seed) % sizeof table;
		uint8_t *input = malloc(size);
		for (size_t i = 0; i < size; i++) // A stack full of addresses in the module.
			input[i] = i % 8 == 1 ? (uint8_t)rand_r(&seed) : i % 8 == 2 ? 0x10 : 0;
		input[0] = (uint8_t)(rand_r(&seed) % 80);
		memcpy(input + 1, table, TK_MIN(size - 1, sizeof table - 1));
		for (int flips = round % 5; flips--;)
			input[(size_t)rand_r(&seed) % TK_MIN(size, sizeof table)] =
				(uint8_t)rand_r(&seed);
		assert_int_equal(LLVMFuzzerTestOneInput(input, size), 0);
		free(input);
	}
}

static bool no_stack(struct tk_unwind_target *target, uint64_t address, struct tk_window *out)
{
	return false;
}

static enum tk_walk_end evaluate(const uint8_t *operations, size_t size, uint64_t *out)
{
	uint8_t block[64] = {(uint8_t)size};
	memcpy(block + 1, operations, size);
	struct tk_window frames = {0, size + 1, block};
	struct tk_unwind_target target = {.find_stack = no_stack};
	struct tk_stack_reader stack = {&target, {100, 108, (const uint8_t *)"\1\2\0\0\0\0\0\0"}};
	struct tk_regs regs = {.pc = 0x100b};
	tk_regs_set(&regs, TK_REG_SP, 108);
	return tk_expression_evaluate(&(struct tk_expression_scope){&frames, &stack, &regs}, 0,
				      NULL, out);
}

static void expressions_compute_as_dwarf_says(void **state)
{
	static const struct {
		const uint8_t *operations;
		size_t size;
		int64_t result;
	} cases[] = {
		{BYTES("\x77\x08\x80\0\x3f\x1a\x3b\x2a\x33\x24\x22"), 124}, // A PLT's CFA.
		{BYTES("\x77\x78\x06"), 0x201},                             // deref
		{BYTES("\x92\x07\x78\x94\x01"), 1},                         // bregx, deref_size
		{BYTES("\x09\xf7\x32\x1b"), -4},                            // -9 / 2
		{BYTES("\x0b\xf7\xff\x19\x34\x1d"), 1},                     // abs(-9) % 4
		{BYTES("\x11\x70\x32\x26"), -4},                            // -16 >> 2
		{BYTES("\x35\x33\x16\x1c"), -2},                            // swap, minus
		{BYTES("\x31\x32\x33\x17\x13\x1c"), 2},                     // rot, drop, minus
		{BYTES("\x37\x31\x32\x15\x02\x14\x1e"), 14},                // pick, over, mul
		{BYTES("\x35\x31\x28\x01\0\x1f\x23\x80\x01"), 133},         // bra over neg
		{BYTES("\x30\x20\x30\x2d"), 1},                             // ~0 < 0
	};
	for (size_t i = 0; i < TK_COUNT(cases); i++) {
		uint64_t result;
		assert_int_equal(evaluate(cases[i].operations, cases[i].size, &result), 0);
		assert_int_equal(result, cases[i].result);
	}
}

static void bad_expressions_say_why(void **state)
{
	uint64_t result;
	assert_int_equal(evaluate(BYTES("\x31\x30\x1b"), &result), TK_WALK_BAD_RULE); // 1 / 0
	assert_int_equal(evaluate(BYTES("\x31\x22"), &result), TK_WALK_BAD_RULE);
	assert_int_equal(evaluate(BYTES("\x31\x2f\xfc\xff"), &result), TK_WALK_BAD_RULE);
	assert_int_equal(evaluate(BYTES("\x31\x2f\x00\x80"), &result), TK_WALK_BAD_RULE);
	assert_int_equal(evaluate(BYTES("\x31\x06"), &result), TK_WALK_BAD_MEMORY);
	assert_int_equal(evaluate(BYTES("\x73\x00"), &result), TK_WALK_NO_REGISTER);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_seed_is_a_table),
		cmocka_unit_test(S5_damaged_tables_end_the_walk),
		cmocka_unit_test(expressions_compute_as_dwarf_says),
		cmocka_unit_test(bad_expressions_say_why),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
