// One compilation unit's source lines, by address.
//
// libdw is not used, because it sorts all of a unit's rows together. Code that the linker discarded
// keeps its rows, from address 0 up, and its lines would be given to the code that is really there.
#pragma once

#include "base/cursor.h"
#include "symbols/ranges.h"

struct tk_line {
	uint64_t address;
	uint32_t file; // Its number in the unit's list of files.
	uint32_t line;
};

// Zeroed, it is empty.
struct tk_line_table {
	TK_ARRAY(struct tk_line) rows;
	struct tk_ranges sequences; // A value is a first row, and above 32 bits a count of rows.
};

// `in` starts at the unit's part of .debug_line. Sequences below `code_start` are left out.
void tk_line_table_read(struct tk_line_table *table, struct tk_cursor in, uint64_t code_start);
void tk_line_table_release(struct tk_line_table *table);

// The row that covers `address`, or NULL.
const struct tk_line *tk_line_table_find(const struct tk_line_table *table, uint64_t address);
