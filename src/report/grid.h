// Aligned columns of text that fit the terminal.
#pragma once

#include "base/alloc.h"
#include "base/arena.h"
#include "report/style.h"

enum tk_column_kind {
	TK_COLUMN_FIGURE,   // Aligned right, and never cut.
	TK_COLUMN_LABEL,    // Aligned left, and never cut.
	TK_COLUMN_TEXT,     // Cut if the line is too long.
	TK_COLUMN_NAME,     // The same, but texts are cut first.
	TK_COLUMN_FUNCTION, // A name that loses its arguments and templates before it is cut.
};

struct tk_column {
	const char *title;
	enum tk_column_kind kind;
	bool optional; // On a narrow terminal it is left out, the last first, before a name is cut.
};

struct tk_cell {
	const char *lead; // Drawn faintly before the text, such as a tree's branches.
	const char *text;
	const char *ink;
};

// Start it with its columns, which end with {0}. A column with no text in any row is left out.
struct tk_grid {
	const struct tk_column *columns;
	TK_ARRAY(struct tk_cell) cells;
	struct tk_arena texts;
	struct tk_buffer scratch;
};

// TK_AUTO(grid) calls it.
void tk_grid_release(struct tk_grid *grid);
#define tk_auto_grid tk_grid_release

// These add the next cell, row by row. They copy the text, and make it safe for a terminal.
void tk_grid_add(struct tk_grid *grid, const char *ink, const char *text);
void tk_grid_printf(struct tk_grid *grid, const char *ink, const char *format, ...) TK_PRINTF(3, 4);
// Sets the `lead` of the cell that was added last.
void tk_grid_lead(struct tk_grid *grid, const char *lead);

void tk_grid_put(struct tk_buffer *out, const struct tk_grid *grid, struct tk_style style);
