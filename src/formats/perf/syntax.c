// Tells what each line of `perf script` is, and takes apart its frame.
#include "formats/perf/syntax.h"

#include <ctype.h>
#include <stdlib.h>

#define DEFERRED "DEFERRED CALLCHAIN [cookie: "

enum {
	// A sample without a call chain has one blank before its padded address, and a frame of a
	// call chain has a tab, which an editor may have turned into as many as 8 blanks.
	SAMPLE_ADDRESS_WIDTH = TK_PERF_ADDRESS_WIDTH + 1,
	MAX_FRAME_ADDRESS_WIDTH = TK_PERF_ADDRESS_WIDTH + 8,
};

static const char *find(struct tk_slice text, const char *part)
{
	return memmem(text.start, tk_slice_length(text), part, strlen(part));
}

TK_INLINE bool is(struct tk_slice word, const char *text)
{
	return tk_slice_length(word) == strlen(text) && tk_slice_starts_with(word, text);
}

// The bracket that the last one closes: a path may hold brackets, as in "(/a.so (deleted))".
static const char *find_module(struct tk_slice text)
{
	if (!tk_slice_ends_with(text, ")"))
		return NULL;
	size_t depth = 0;
	for (const char *at = text.end - 1; at >= text.start; at--) {
		depth += *at == ')';
		if (*at == '(' && !--depth && tk_is_blank(at[-1]))
			return at;
		if (!depth)
			break;
	}
	const char *path = find(text, " (/");
	return path ? path + 1 : NULL;
}

static bool parse_frame(struct tk_slice line, struct tk_perf_frame *out)
{
	out->address = tk_slice_take_word(&line);
	if (tk_slice_length(out->address) > TK_PERF_ADDRESS_WIDTH || !tk_perf_is_hex(out->address))
		return false;
	line = tk_slice_trim(line);
	const char *open = find_module(line);
	out->module = open ? (struct tk_slice){open + 1, line.end - 1}
			   : (struct tk_slice){line.end, line.end};
	out->symbol = tk_slice_trim((struct tk_slice){line.start, open ? open : line.end});

	const char *plus = memrchr(out->symbol.start, '+', tk_slice_length(out->symbol));
	if (plus && tk_slice_starts_with((struct tk_slice){plus, out->symbol.end}, "+0x") &&
	    tk_perf_is_hex((struct tk_slice){plus + 3, out->symbol.end}))
		out->symbol.end = plus;
	return true;
}

bool tk_perf_parse_cookie(const struct tk_perf_frame *frame, uint64_t *cookie)
{
	if (!is(frame->symbol, "(cookie)") && !is(frame->module, "cookie"))
		return false;
	*cookie = strtoull(frame->address.start, NULL, 16);
	return true;
}

// A tracepoint's fields or a data address may come first, so it takes the last padded address.
static bool parse_padded_frame(struct tk_slice rest, struct tk_perf_frame *out)
{
	const char *start = NULL;
	for (struct tk_slice left = rest; !tk_slice_is_empty(left);) {
		const char *previous_end = left.start;
		struct tk_slice word = tk_slice_take_word(&left);
		if (word.end - previous_end >= SAMPLE_ADDRESS_WIDTH && tk_perf_is_hex(word))
			start = word.start;
	}
	return start && parse_frame((struct tk_slice){start, rest.end}, out);
}

// Of -F +brstack and its kin: "FROM/TO/P/-/-/CYCLES", where P is "predicted", and the two dashes
// may be X and A.
static bool is_branch(struct tk_slice word)
{
	for (const char *at = word.start + 1; word.end - at > 4; at++)
		if (at[0] == '/' && at[2] == '/' && at[4] == '/' &&
		    (at[1] == '-' || at[1] == 'X') && (at[3] == '-' || at[3] == 'A'))
			return true;
	return false;
}

static bool starts_trailer(struct tk_slice word)
{
	if (tk_slice_length(word) > strlen("insn:"))
		return *word.start != '(' && is_branch(word);
	return is(word, "insn:") || is(word, "ilen:") || is(word, "IPC:") ||
	       tk_slice_starts_with(word, "ABI:");
}

static bool is_page_size(struct tk_slice word)
{
	uint64_t number;
	return is(word, "N/A") ||
	       (tk_slice_length(word) > 1 && strchr("BKMG", word.end[-1]) &&
		tk_slice_to_number((struct tk_slice){word.start, word.end - 1}, &number));
}

// Removes the fields that perf prints after a sample's frames: registers, branches, the
// instruction, the physical address, page sizes and IPC.
static struct tk_slice without_trailer(struct tk_slice line)
{
	for (struct tk_slice rest = line; !tk_slice_is_empty(rest);) {
		const char *previous_end = rest.start;
		struct tk_slice word = tk_slice_take_word(&rest);
		if (starts_trailer(word)) {
			line.end = previous_end;
			break;
		}
	}
	struct tk_slice rest = line, word;
	while (is_page_size(word = tk_slice_take_last_word(&rest)))
		line = rest;
	while (rest.end > rest.start && tk_is_blank(rest.end[-1]))
		rest.end--;
	return word.end - rest.end == TK_PERF_ADDRESS_WIDTH && tk_perf_is_hex(word) &&
			       tk_is_blank(*rest.end)
		       ? rest
		       : line;
}

// "  FILE:LINE", which -F +srcline puts under a frame. The line is 0 where perf does not know.
static bool parse_source(struct tk_slice line, struct tk_perf_line *out)
{
	line = tk_slice_trim(line);
	if (tk_slice_ends_with(line, " (inlined)"))
		line.end -= strlen(" (inlined)");
	const char *colon = memrchr(line.start, ':', tk_slice_length(line));
	bool known =
		colon && tk_slice_to_number((struct tk_slice){colon + 1, line.end}, &out->number);
	out->file = (struct tk_slice){line.start, known ? colon : line.start};
	out->number = known ? out->number : 0;
	// Without debug information, perf prints "LIBRARY[ADDRESS]" or "SYMBOL+OFFSET".
	return known || tk_slice_ends_with(line, "]") ||
	       (tk_slice_contains(line, "+") && !tk_slice_contains(line, " "));
}

static bool parse_record(struct tk_slice text, struct tk_perf_line *out)
{
	const char *name = find(text, "PERF_RECORD_");
	if (!name || (name > text.start && !tk_is_blank(name[-1])))
		return false;
	text.start = name;
	if (!tk_slice_starts_with(text, "PERF_RECORD_LOST") ||
	    !tk_slice_to_number(tk_slice_take_last_word(&text), &out->number))
		out->number = 0;
	return true;
}

static bool has_path(const struct tk_perf_frame *frame)
{
	return tk_slice_starts_with(frame->module, "/") || tk_slice_starts_with(frame->module, "[");
}

static enum tk_perf_line_kind parse_tabbed(struct tk_slice text, struct tk_perf_line *out)
{
	if (!parse_frame(text, &out->frame)) {
		// -F +brstackinsn heads each run of instructions with "SYMBOL:".
		text = tk_slice_trim(text);
		bool detail = (tk_slice_ends_with(text, ":") && !tk_slice_contains(text, ".")) ||
			      tk_slice_starts_with(text, "...");
		return detail ? TK_PERF_LINE_DETAIL : TK_PERF_LINE_UNKNOWN;
	}
	if (tk_slice_starts_with(out->frame.symbol, "insn: ") ||
	    tk_slice_starts_with(out->frame.symbol, "ilen: "))
		return TK_PERF_LINE_DETAIL;
	out->has_frame = true;
	out->typical = !tk_slice_is_empty(out->frame.module) ||
		       out->frame.address.end - text.start > TK_PERF_ADDRESS_WIDTH;
	return TK_PERF_LINE_FRAME;
}

static void parse_header_frame(struct tk_perf_line *out)
{
	out->has_frame = parse_padded_frame(out->header.rest, &out->frame) ||
			 (parse_frame(out->header.rest, &out->frame) &&
			  !tk_slice_is_empty(out->frame.module));
}

// A frame of a call chain whose tab has been lost, or turned into blanks.
static bool parse_untabbed_frame(struct tk_slice text, struct tk_perf_context context,
				 struct tk_perf_line *out)
{
	struct tk_perf_frame *frame = &out->frame, later;
	if (!parse_frame(text, frame) ||
	    parse_padded_frame((struct tk_slice){frame->address.end, text.end}, &later))
		return false;
	bool indented = tk_is_blank(*text.start), has_module = !tk_slice_is_empty(frame->module);
	size_t width = (size_t)(frame->address.end - text.start);
	bool padded = width > SAMPLE_ADDRESS_WIDTH && width <= MAX_FRAME_ADDRESS_WIDTH;
	out->typical = padded || has_path(frame);
	if (context.timed)
		return indented || has_module;
	// The other widths are those of a sample that starts with its address or its data address.
	return padded || (has_module && (!indented || width < TK_PERF_ADDRESS_WIDTH));
}

static enum tk_perf_line_kind parse_timeless(struct tk_slice text, struct tk_perf_line *out)
{
	struct tk_perf_header *header = &out->header;
	tk_perf_parse_timeless_header(text, header);
	parse_header_frame(out);
	bool has_event = !tk_slice_is_empty(header->event);
	out->typical =
		out->has_frame && (tk_slice_is_empty(out->frame.module) || has_path(&out->frame));
	return out->has_frame || header->has_tid || (has_event && header->period)
		       ? TK_PERF_LINE_HEADER
		       : TK_PERF_LINE_POSSIBLE_HEADER;
}

static enum tk_perf_line_kind parse_untabbed(struct tk_slice text, struct tk_perf_context context,
					     struct tk_perf_line *out)
{
	struct tk_slice line = without_trailer(text);
	out->has_trailer = line.end != text.end;
	if (tk_slice_is_empty(tk_slice_trim(line))) {
		if (context.in_chain || context.timed)
			return TK_PERF_LINE_TRAILER;
		line = text; // A data address, which is all of a header.
	}
	bool exact;
	if (tk_perf_parse_timed_header(line, &out->header, &exact)) {
		parse_header_frame(out);
		out->typical = exact || out->has_frame;
		return is(out->header.event, "metric") ? TK_PERF_LINE_DETAIL : TK_PERF_LINE_HEADER;
	}
	if (parse_untabbed_frame(line, context, out)) {
		out->has_frame = true;
		return TK_PERF_LINE_FRAME;
	}
	out->typical = false;
	// A source line has two blanks before it, and a padded field hardly ever has just two.
	bool indented = tk_slice_starts_with(line, "  ") && (context.timed || line.start[2] != ' ');
	if (indented && !parse_padded_frame(line, &out->frame) && parse_source(line, out))
		return TK_PERF_LINE_SOURCE;
	return context.timed ? TK_PERF_LINE_UNKNOWN : parse_timeless(line, out);
}

static enum tk_perf_line_kind parse_line(struct tk_slice text, struct tk_perf_context context,
					 struct tk_perf_line *out)
{
	if (tk_slice_is_empty(tk_slice_trim(text)))
		return TK_PERF_LINE_BLANK;
	if (*text.start == '\t')
		return parse_tabbed(text, out);
	// A command may start with "#", but hardly with "# ".
	if (tk_slice_starts_with(text, "# ") || is(tk_slice_trim(text), "#"))
		return TK_PERF_LINE_COMMENT;
	if (*text.start == '|' && isdigit((uint8_t)text.start[1])) // -F +srccode
		return TK_PERF_LINE_DETAIL;
	if (parse_record(text, out))
		return TK_PERF_LINE_RECORD;
	const char *deferred = find(text, DEFERRED);
	if (deferred) {
		out->number = strtoull(deferred + strlen(DEFERRED), NULL, 16);
		return TK_PERF_LINE_DEFERRED;
	}
	enum tk_perf_line_kind kind = parse_untabbed(text, context, out);
	return kind == TK_PERF_LINE_UNKNOWN && *tk_slice_trim(text).start == '#'
		       ? TK_PERF_LINE_COMMENT
		       : kind;
}

void tk_perf_parse_line(struct tk_slice text, struct tk_perf_context context,
			struct tk_perf_line *out)
{
	out->has_frame = out->has_trailer = out->typical = false;
	out->kind = parse_line(text, context, out);
}
