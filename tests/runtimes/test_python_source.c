// Python's tables of lines, and the qualified names that are found in its source.
#include <string.h>

#include "../check.h"
#include "runtimes/python/line_table.h"
#include "symbols/python_scopes.h"

static int64_t line_at(unsigned minor, const uint8_t *table, size_t size, size_t piece_size,
		       int64_t offset)
{
	struct tk_python_line_search search = {minor, offset, 100};
	for (size_t at = 0; !search.is_done;) {
		size_t piece = TK_MIN(size - at, piece_size);
		at += tk_python_line_search(&search, table + at, piece, at + piece == size);
	}
	return search.line;
}

static void lines_go_forwards_and_back_in_each_encoding(void **state)
{
	// Two instructions at line 101, two at 103, and two at 102.
	static const struct {
		unsigned minor;
		uint8_t bytes[8];
		size_t size;
	} tables[] = {
		{9, {0, 1, 4, 2, 4, 0xff}, 6},
		{10, {4, 1, 4, 2, 4, 0xff}, 6},
		{11, {0xd9, 4, 8, 0xe1, 4, 8, 0xe9, 3}, 8},
	};
	static const int64_t lines[] = {101, 101, 103, 103, 102, 102};
	for (size_t i = 0; i < TK_COUNT(tables); i++)
		for (size_t k = 0; k < TK_COUNT(lines); k++)
			assert_int_equal(line_at(tables[i].minor, tables[i].bytes, tables[i].size,
						 64, 2 * (int64_t)k),
					 lines[k]);
}

static void an_entry_may_lie_across_two_pieces(void **state)
{
	// Each is one instruction, 40 lines after the last.
	uint8_t table[3 * 100];
	for (size_t i = 0; i < sizeof table; i += 3)
		memcpy(table + i, (uint8_t[]){0xe8, 64 | 16, 1}, 3);
	for (int64_t i = 0; i < 100; i++)
		assert_int_equal(line_at(11, table, sizeof table, 64, 2 * i), 140 + 40 * i);
}

static void a_function_is_named_by_what_encloses_it(void **state)
{
	static const char source[] = "class Parser:\n"
				     "    '''\n"
				     "class InAString:\n"
				     "    '''\n"
				     "    @cached(\n"
				     "1)\n"
				     "    async def parse(self):\n"
				     "# class InAComment:\n"
				     "        def inner(): pass\n"
				     "        return [x for x in \\\n"
				     "y]\n"
				     "def parse(): pass\n";
	static const struct {
		const char *name;
		uint32_t line;
		const char *qualified;
	} cases[] = {
		{"<module>", 1, "<module>"},
		{"Parser", 1, "Parser"},
		{"parse", 5, "Parser.parse"},
		{"inner", 9, "Parser.parse.<locals>.inner"},
		{"<listcomp>", 10, "Parser.parse.<locals>.<listcomp>"},
		{"parse", 12, "parse"},
		{"moved", 9, "moved"},
	};
	tk_python_scopes scopes = tk_python_scopes_read(source, strlen(source));
	for (size_t i = 0; i < TK_COUNT(cases); i++) {
		TK_AUTO(buffer) struct tk_buffer name = {0};
		tk_python_qualify(&scopes, cases[i].name, cases[i].line, &name);
		assert_string_equal(tk_buffer_string(&name), cases[i].qualified);
	}
	tk_python_scopes_release(&scopes);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lines_go_forwards_and_back_in_each_encoding),
		cmocka_unit_test(an_entry_may_lie_across_two_pieces),
		cmocka_unit_test(a_function_is_named_by_what_encloses_it),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
