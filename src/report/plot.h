// A small area chart in a terminal.
#pragma once

#include "report/style.h"

enum {
	TK_PLOT_MARGIN = 22, // The columns to the left of the values.
};

struct tk_plot {
	const char *title;
	const char *ink;
	const double *values; // One for each column.
	size_t count;
	double top;            // The value at the upper edge.
	const char *top_label; // The same, as text.
};

void tk_put_plot(struct tk_buffer *out, struct tk_style style, const struct tk_plot *plot);
// The line under one or more plots of `count` columns.
void tk_put_plot_axis(struct tk_buffer *out, struct tk_style style, size_t count, const char *first,
		      const char *last);
