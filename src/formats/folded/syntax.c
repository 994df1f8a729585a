// Takes apart the lines of folded stacks.
#include "formats/folded/syntax.h"

#include <ctype.h>
#include <math.h>

#include "formats/script_files.h"

enum {
	SUFFIX_LENGTH = sizeof "_[j]" - 1,
	MAX_EXACT_DIGITS = 15,
	// Further ones are taken as plain text.
	MAX_OPEN_BRACKETS = 1000,
};

static bool parse_count(struct tk_slice word, double *count)
{
	uint64_t whole;
	if (tk_slice_length(word) <= MAX_EXACT_DIGITS && tk_slice_to_number(word, &whole)) {
		*count = (double)whole;
		return true;
	}
	if (tk_slice_is_empty(word) ||
	    strspn(word.start, "0123456789.eE+-") != tk_slice_length(word))
		return false;
	char *end;
	*count = strtod(word.start, &end);
	return end == word.end && fabs(*count) <= 1e100;
}

bool tk_folded_take_count(struct tk_slice *line, double *count)
{
	struct tk_slice rest = *line, word = tk_slice_take_last_word(&rest);
	if (tk_slice_is_empty(rest) || !parse_count(word, count))
		return false;
	*line = tk_slice_trim(rest);
	return true;
}

void tk_folded_names_release(struct tk_folded_names *names)
{
	free(names->names.items);
	for (size_t kind = 0; kind < TK_COUNT(names->open); kind++)
		free(names->open[kind].items);
}

// A Java class in a signature ends in ";", which a method, a ">" or a suffix may follow.
bool tk_folded_name_goes_on(struct tk_slice rest)
{
	return tk_slice_starts_with(rest, ";::") || tk_slice_starts_with(rest, ";>") ||
	       tk_slice_starts_with(rest, ";_[");
}

// Takes back the splits since the matching bracket. Returns where the name now starts.
static const char *close_bracket(struct tk_folded_names *out, size_t kind, const char *name_start)
{
	if (!out->open[kind].count)
		return name_start;
	struct tk_folded_bracket opening = out->open[kind].items[--out->open[kind].count];
	for (size_t other = 0; other < TK_COUNT(out->open); other++)
		while (out->open[other].count &&
		       out->open[other].items[out->open[other].count - 1].at > opening.at)
			out->open[other].count--;
	if (out->names.count == opening.names_before)
		return name_start;
	out->names.count = opening.names_before;
	return out->names.items[opening.names_before].start;
}

// "<" and ">" do not count as brackets: "operator<" may well call "operator->".
bool tk_folded_split(struct tk_slice stack, size_t max_names, struct tk_folded_names *out)
{
	static const char brackets[] = "([{)]}";
	const size_t kinds = TK_COUNT(out->open);
	out->names.count = 0;
	for (size_t kind = 0; kind < kinds; kind++)
		out->open[kind].count = 0;

	const char *start = stack.start;
	for (const char *at = start; (at += strcspn(at, ";([{)]}")) < stack.end; at++) {
		if (!*at)
			continue;
		if (*at != ';') {
			size_t index = (size_t)(strchr(brackets, *at) - brackets);
			if (index >= kinds)
				start = close_bracket(out, index - kinds, start);
			else if (out->open[index].count < MAX_OPEN_BRACKETS)
				TK_PUSH(out->open[index], {at, out->names.count});
		} else if (!tk_folded_name_goes_on((struct tk_slice){at, stack.end})) {
			TK_PUSH(out->names, {start, at});
			start = at + 1;
			if (out->names.count >= max_names)
				return false;
		}
	}
	TK_PUSH(out->names, {start, stack.end});
	out->settled = out->names.count;
	for (size_t kind = 0; kind < kinds; kind++)
		if (out->open[kind].count)
			out->settled = TK_MIN(out->settled, out->open[kind].items[0].names_before);
	return true;
}

// async-profiler and stackcollapse-perf.pl say how a frame ran: "_[0]" interpreted, "_[1]" compiled
// by C1, "_[j]" compiled, "_[i]" inlined. "_[k]" stays, since it tells the kernel's read() from
// libc's.
static void take_suffix(struct tk_folded_frame *frame)
{
	if (tk_slice_length(frame->name) <= SUFFIX_LENGTH)
		return;
	const char *suffix = frame->name.end - SUFFIX_LENGTH;
	if (suffix[0] != '_' || suffix[1] != '[' || suffix[3] != ']')
		return;
	frame->inlined = suffix[2] == 'i';
	frame->java = suffix[2] == 'j' || suffix[2] == '0' || suffix[2] == '1';
	if (frame->inlined || frame->java)
		frame->name.end = suffix;
}

// Removes a last ":12".
static bool take_line(struct tk_slice *text, uint32_t *line)
{
	const char *digits = text->end;
	while (digits > text->start && isdigit((uint8_t)digits[-1]))
		digits--;
	uint64_t number;
	if (digits - text->start < 2 || digits[-1] != ':' ||
	    !tk_slice_to_number((struct tk_slice){digits, text->end}, &number) ||
	    number >= UINT32_MAX)
		return false;
	text->end = digits - 1;
	*line = (uint32_t)number;
	return true;
}

// Python calls code that has no file "<string>" or "<frozen os>".
static bool is_file(struct tk_slice text)
{
	uint32_t column;
	if (take_line(&text, &column)) // With a column, it is where a function is defined.
		return false;
	return tk_slice_contains(text, ".") || tk_slice_contains(text, "/") ||
	       (tk_slice_starts_with(text, "<") && tk_slice_ends_with(text, ">"));
}

// The "(" that the last byte closes, or NULL.
static const char *find_opening(struct tk_slice text)
{
	size_t depth = 0;
	for (const char *at = text.end; at > text.start;) {
		depth += *--at == ')';
		if (*at == '(' && !--depth)
			return at;
	}
	return NULL;
}

// py-spy: "NAME (FILE:LINE)", or with --nolineno "NAME (FILE)".
static bool parse_py_spy(struct tk_folded_frame *frame)
{
	struct tk_slice text = frame->name;
	const char *open = tk_slice_ends_with(text, ")") ? find_opening(text) : NULL;
	if (!open || open - text.start < 2 || open[-1] != ' ')
		return false;
	struct tk_slice file = {open + 1, text.end - 1};
	uint32_t line = 0;
	if (!(take_line(&file, &line) ? is_file(file) : tk_is_script_file(file)))
		return false;
	frame->name.end = open - 1;
	frame->file = file;
	frame->line = line;
	return true;
}

// rbspy's "NAME - FILE:LINE", Austin's "FILE:NAME:LINE", and "NAME:LINE" before a Java suffix.
static void parse_ending_in_line(struct tk_folded_frame *frame)
{
	struct tk_slice text = frame->name;
	uint32_t line;
	if (!take_line(&text, &line))
		return;
	const char *dash = memmem(text.start, tk_slice_length(text), " - ", 3);
	const char *colon = memrchr(text.start, ':', tk_slice_length(text));
	if (dash && dash > text.start && is_file((struct tk_slice){dash + 3, text.end})) {
		frame->name.end = dash;
		frame->file = (struct tk_slice){dash + 3, text.end};
	} else if (colon && colon + 1 < text.end &&
		   tk_is_script_file((struct tk_slice){text.start, colon}) &&
		   !isdigit((uint8_t)colon[1])) {
		frame->name = (struct tk_slice){colon + 1, text.end};
		frame->file = (struct tk_slice){text.start, colon};
	} else if (frame->java || frame->inlined) {
		frame->name = text;
	} else {
		return;
	}
	frame->line = line;
}

struct tk_folded_frame tk_folded_parse_frame(struct tk_slice text)
{
	struct tk_folded_frame frame = {.name = text, .file = {text.end, text.end}};
	take_suffix(&frame);
	if (!parse_py_spy(&frame))
		parse_ending_in_line(&frame);
	return frame;
}
