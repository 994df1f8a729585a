// Draws an area chart with block characters.
#include "report/plot.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"

enum {
	ROWS = 4,
	STEPS = 8, // In each row.
};

// Anything above 0 shows.
static const char *block_for(double value, double top, int row)
{
	static const char *const blocks[STEPS + 1] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
	double height = value > 0 ? fmax(round(value / top * ROWS * STEPS), 1) : 0;
	return blocks[(int)fmin(fmax(height - row * STEPS, 0), STEPS)];
}

void tk_put_plot(struct tk_buffer *out, struct tk_style style, const struct tk_plot *plot)
{
	for (int row = ROWS; row--;) {
		bool is_top = row == ROWS - 1;
		tk_buffer_printf(out, "  %-9s", is_top ? plot->title : "");
		TK_AUTO(free)
		char *scale = tk_format("%9s %s", is_top ? plot->top_label : (row ? "" : "0"),
					is_top || !row ? "┤" : "│");
		tk_put_inked(out, style, TK_FAINT, scale);
		TK_AUTO(buffer) struct tk_buffer line = {0};
		for (size_t i = 0; i < plot->count; i++)
			tk_buffer_text(&line, block_for(plot->values[i], plot->top, row));
		while (line.size && line.data[line.size - 1] == ' ')
			line.size--;
		tk_put_inked(out, style, plot->ink, tk_buffer_string(&line));
		tk_buffer_byte(out, '\n');
	}
}

void tk_put_plot_axis(struct tk_buffer *out, struct tk_style style, size_t count, const char *first,
		      const char *last)
{
	int rest = TK_MAX((int)count - (int)strlen(first) - 1, 0);
	TK_AUTO(free) char *line = tk_format("%*s%s %*s", TK_PLOT_MARGIN, "", first, rest, last);
	tk_put_inked(out, style, TK_FAINT, line);
	tk_buffer_byte(out, '\n');
}
