// Decides from the start of a file whether it holds folded stacks, and with how many counts.
#include "formats/folded/layout.h"

#include <ctype.h>

#include "base/cleanup.h"
#include "base/hash.h"
#include "base/map.h"
#include "formats/folded/syntax.h"

enum {
	// An unfinished line of this length is taken for a deep stack that the head ends in.
	LONG_LINE_BYTES = 4096,
};

// Steps over blank lines and comments.
static bool next_line(struct tk_slice *rest, struct tk_slice *line)
{
	while (!tk_slice_is_empty(*rest)) {
		*line = tk_slice_take_until(rest, '\n');
		struct tk_slice trimmed = tk_slice_trim(*line);
		if (!tk_slice_is_empty(trimmed) && *trimmed.start != '#')
			return true;
	}
	return false;
}

// Whether text without a ";" could be a function's name, and not a row of a table, a setting or a
// line of a log.
static bool could_be_name(struct tk_slice line, struct tk_slice name)
{
	bool address = tk_slice_starts_with(name, "0x") && !tk_slice_contains(name, " ");
	return !tk_is_blank(*line.start) && !tk_slice_is_empty(name) &&
	       (address || !isdigit((uint8_t)*name.start)) && !strchr(":,", name.end[-1]) &&
	       !tk_slice_ends_with(name, " =") && !tk_slice_contains(name, "\t") &&
	       !tk_slice_contains(name, "  ");
}

// In a table whose columns are split at ";", the last number is a column of its own.
static bool could_be_stack(struct tk_slice text)
{
	return tk_slice_contains(text, ";") && !tk_slice_ends_with(text, ";");
}

// Much other text has lines that end in a number. So either most lines are stacks of several
// frames, or every line is a stack.
bool tk_folded_recognise(const char *head, size_t size)
{
	if (memchr(head, 0, size))
		return false;
	size_t lines = 0, single = 0, nested = 0;
	for (struct tk_slice rest = {head, head + size}, line; next_line(&rest, &line);) {
		struct tk_slice stack = line;
		double count;
		if (tk_folded_take_count(&stack, &count)) {
			nested += could_be_stack(stack);
			single += !tk_slice_contains(stack, ";") && could_be_name(line, stack);
		} else if (line.end == head + size && tk_slice_length(line) > LONG_LINE_BYTES) {
			nested += tk_slice_contains(line, ";");
		} else if (line.end == head + size && lines) {
			break; // Its count may be beyond the head.
		}
		lines++;
	}
	if (nested * 4 >= single)
		return nested && (nested + single) * 2 >= lines;
	return nested + single == lines;
}

// In "pool;worker 1 50" and "pool;worker 2 70" the first number is part of a name. What gives that
// away is that the rest repeats, whereas a differential file has each stack once.
enum tk_folded_counts tk_folded_find_counts(const char *head, size_t size)
{
	TK_AUTO(map) struct tk_map stacks = {0};
	size_t lines = 0;
	for (struct tk_slice rest = {head, head + size}, line; next_line(&rest, &line);) {
		bool may_be_cut = line.end == head + size;
		double count;
		if (!tk_folded_take_count(&line, &count))
			continue;
		if (!tk_folded_take_count(&line, &count)) {
			if (may_be_cut)
				break;
			return TK_FOLDED_ONE_COUNT;
		}
		tk_map_slot(&stacks, tk_hash_bytes(line.start, tk_slice_length(line)));
		lines++;
	}
	if (lines == 1)
		return TK_FOLDED_UNCLEAR;
	return stacks.entries.count * 2 > lines ? TK_FOLDED_TWO_COUNTS : TK_FOLDED_ONE_COUNT;
}
