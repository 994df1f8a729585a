// Reads a table of numbers in either of Firefox's forms, whatever the order of its keys: Gecko's
// {"schema": {"a": 0}, "data": [[1], [2]]}, or the processed {"a": [1, 2]}.
#pragma once

#include "formats/importer.h"

enum {
	TK_TABLE_MAX_COLUMNS = 16,
};

struct tk_table_storage {
	// In the order of the names asked for; NULL if the file has no such column.
	double *columns[TK_TABLE_MAX_COLUMNS];
	// By position in a row, or else by name.
	TK_ARRAY(double) cells[TK_TABLE_MAX_COLUMNS];
};

// Zeroed, it is empty. Reading into it again reuses its memory.
struct tk_table {
	size_t rows;
	bool in_rows;                     // It had Gecko's form.
	struct tk_table_storage *storage; // NULL until it has a row: every thread has five tables.
};

struct tk_table_layout {
	const char *names[TK_TABLE_MAX_COLUMNS + 1];
	// Reads a cell that is an object, and returns the number to keep for it. Optional.
	double (*read_object)(void *context, struct tk_json_reader *json);
	// Reads the value of a key that is no column, and returns true, or leaves it. Optional.
	bool (*read_other)(void *context, struct tk_json_reader *json);
};

void tk_table_read(struct tk_table *table, struct tk_json_reader *json,
		   const struct tk_table_layout *layout, void *context);
void tk_table_release(struct tk_table *table);

// NULL if the file has no such column.
TK_INLINE double *tk_table_column(const struct tk_table *table, int column)
{
	return table->storage ? table->storage->columns[column] : NULL;
}

// NaN for a null, and for a column or a cell that is not there.
TK_INLINE double tk_table_cell(const struct tk_table *table, int column, size_t row)
{
	const double *cells = tk_table_column(table, column);
	return cells ? cells[row] : NAN;
}
