// Draws the lines of a tree.
#include "report/branches.h"

enum {
	MOST_LEVELS = 30,
	FEWEST_LEVELS = 5,
	// What a row needs beside the lines: its figures, a short name and a library.
	OTHER_COLUMNS = 72,
};

void tk_branches_release(struct tk_branches *branches)
{
	TK_CLEAR(branches->continues);
	tk_buffer_release(&branches->lead);
}

static uint32_t levels_shown(struct tk_style style)
{
	if (!style.width)
		return MOST_LEVELS;
	unsigned levels = style.width > OTHER_COLUMNS ? (style.width - OTHER_COLUMNS) / 2 : 0;
	return TK_MAX(levels - levels % FEWEST_LEVELS, (unsigned)FEWEST_LEVELS);
}

const char *tk_branches_lead(struct tk_branches *branches, uint32_t depth, bool is_last)
{
	branches->continues.count = depth;
	TK_PUSH(branches->continues, !is_last);
	struct tk_buffer *lead = &branches->lead;
	lead->size = 0;
	if (!depth)
		return "";
	uint32_t skipped = depth - 1 - (depth - 1) % levels_shown(branches->style);
	if (skipped)
		tk_buffer_printf(lead, "+%-3u", skipped);
	for (uint32_t level = skipped + 1; level < depth; level++)
		tk_buffer_text(lead, branches->continues.items[level] ? "│ " : "  ");
	tk_buffer_text(lead, is_last ? "└ " : "├ ");
	return tk_buffer_string(lead);
}
