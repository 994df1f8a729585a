// A heat map of a query's weight: time runs down each column, and on from column to column.
#pragma once

#include "analysis/result.h"

// Column N starts at `start_ns + N * column_ns`. Its rows are equal parts of it.
struct tk_heat_grid {
	int64_t start_ns;
	int64_t column_ns;
	uint32_t columns;
	uint32_t rows;
};

// A grid that covers the span, with no more than `most_columns`. If `column_ns` is 0, a column is
// one second, or else the nearest round time that gives neither too many columns nor too few.
struct tk_heat_grid tk_heat_grid_for(struct tk_span span, int64_t column_ns, uint32_t most_columns,
				     uint32_t rows);

// The weight in each cell, column by column, of the samples that the selection takes and whose
// stacks the result keeps. A wait is shared among the cells that it crosses. Free it.
double *tk_heat_map(const struct tk_selection *selection, const struct tk_result *result,
		    struct tk_heat_grid grid);
