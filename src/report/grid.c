// Lays out columns of text so that they fit the terminal.
#include "report/grid.h"

#include "analysis/short_name.h"
#include "base/text.h"

enum {
	MOST_COLUMNS = 16,
	GAP = 2,
	NARROWEST = 6,
	NARROWEST_OPTIONAL = 16,
	// In a pipe or file no line is cut. A text longer than this shifts the rest of its own row,
	// and does not widen the whole column.
	WIDEST_PADDED = 100,
};

void tk_grid_release(struct tk_grid *grid)
{
	TK_CLEAR(grid->cells);
	tk_arena_release(&grid->texts);
	tk_buffer_release(&grid->scratch);
}

void tk_grid_add(struct tk_grid *grid, const char *ink, const char *text)
{
	grid->scratch.size = 0;
	tk_put_terminal_text(&grid->scratch, text);
	const char *safe = tk_buffer_string(&grid->scratch);
	TK_PUSH(grid->cells, {"", tk_arena_strndup(&grid->texts, safe, grid->scratch.size), ink});
}

void tk_grid_printf(struct tk_grid *grid, const char *ink, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	TK_AUTO(free) char *text = tk_vformat(format, args);
	va_end(args);
	tk_grid_add(grid, ink, text);
}

void tk_grid_lead(struct tk_grid *grid, const char *lead)
{
	grid->cells.items[grid->cells.count - 1].lead =
		tk_arena_strndup(&grid->texts, lead, strlen(lead));
}

struct layout {
	const struct tk_column *columns;
	size_t count;
	size_t widths[MOST_COLUMNS]; // 0 for a column that is left out.
	struct tk_style style;
};

static void measure(struct layout *layout, const struct tk_grid *grid)
{
	for (size_t i = 0; i < grid->cells.count; i++) {
		const struct tk_cell *cell = &grid->cells.items[i];
		size_t *width = &layout->widths[i % layout->count];
		*width = TK_MAX(*width, tk_text_width(cell->lead) + tk_text_width(cell->text));
	}
	size_t widest = layout->style.width ? layout->style.width : WIDEST_PADDED;
	for (size_t i = 0; i < layout->count; i++) {
		size_t width = TK_MAX(layout->widths[i], strlen(layout->columns[i].title));
		if (layout->widths[i])
			layout->widths[i] = TK_MIN(width, widest);
	}
}

// The column that can best spare some of its width; `count` if none can.
static size_t roomiest(const struct layout *layout)
{
	size_t best = layout->count, most = 0;
	for (size_t i = 0; i < layout->count; i++) {
		enum tk_column_kind kind = layout->columns[i].kind;
		size_t room = layout->widths[i] * (kind == TK_COLUMN_TEXT ? 4 : 1);
		if (kind >= TK_COLUMN_TEXT && layout->widths[i] > NARROWEST && room > most) {
			best = i;
			most = room;
		}
	}
	return best;
}

static void shrink(struct layout *layout)
{
	size_t used = 0;
	for (size_t i = 0; i < layout->count; i++)
		used += layout->widths[i] ? layout->widths[i] + GAP : 0;
	for (size_t i = layout->count; i-- && used > layout->style.width + GAP;) {
		size_t width = layout->widths[i], excess = used - layout->style.width - GAP;
		if (!layout->columns[i].optional || !width)
			continue;
		bool is_cut = layout->columns[i].kind >= TK_COLUMN_TEXT &&
			      width >= excess + NARROWEST_OPTIONAL;
		layout->widths[i] = is_cut ? width - excess : 0;
		used -= is_cut ? excess : width + GAP;
	}
	for (; used > layout->style.width + GAP; used--) {
		size_t column = roomiest(layout);
		if (column == layout->count)
			return;
		layout->widths[column]--;
	}
}

static const char *cut(struct tk_buffer *scratch, const char *text, size_t width, bool is_function)
{
	if (tk_text_width(text) <= width)
		return text;
	scratch->size = 0;
	if (is_function)
		tk_short_name(scratch, text, TK_WITHOUT_TEMPLATES);
	else
		tk_buffer_text(scratch, text);
	scratch->size = tk_text_fit(tk_buffer_string(scratch), width - !!width);
	tk_buffer_text(scratch, "…");
	return tk_buffer_string(scratch);
}

static void put_row(struct tk_buffer *out, const struct layout *layout, const struct tk_cell *cells)
{
	TK_AUTO(buffer) struct tk_buffer scratch = {0};
	size_t spaces = 0; // Held back, so that no line ends in any.
	for (size_t i = 0; i < layout->count; i++) {
		size_t width = layout->widths[i], lead = tk_text_width(cells[i].lead);
		enum tk_column_kind kind = layout->columns[i].kind;
		if (!width)
			continue;
		const char *text = cells[i].text;
		if (layout->style.width && kind >= TK_COLUMN_TEXT)
			text = cut(&scratch, text, width - TK_MIN(lead, width),
				   kind == TK_COLUMN_FUNCTION);
		size_t used = lead + tk_text_width(text), padding = width - TK_MIN(used, width);
		spaces += kind == TK_COLUMN_FIGURE ? padding : 0;
		if (used) {
			tk_buffer_printf(out, "%*s", (int)spaces, "");
			tk_put_inked(out, layout->style, TK_FAINT, cells[i].lead);
			tk_put_inked(out, layout->style, cells[i].ink, text);
			spaces = 0;
		}
		spaces += GAP + (kind == TK_COLUMN_FIGURE ? 0 : padding);
	}
	tk_buffer_byte(out, '\n');
}

void tk_grid_put(struct tk_buffer *out, const struct tk_grid *grid, struct tk_style style)
{
	struct layout layout = {.columns = grid->columns, .style = style};
	struct tk_cell titles[MOST_COLUMNS];
	bool titled = false;
	for (; grid->columns[layout.count].title; layout.count++) {
		titles[layout.count] =
			(struct tk_cell){"", grid->columns[layout.count].title, TK_BOLD};
		titled |= !!*titles[layout.count].text;
	}
	if (!layout.count || !grid->cells.count)
		return;
	measure(&layout, grid);
	if (style.width)
		shrink(&layout);
	if (titled)
		put_row(out, &layout, titles);
	for (size_t i = 0; i < grid->cells.count; i += layout.count)
		put_row(out, &layout, &grid->cells.items[i]);
}
