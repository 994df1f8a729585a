// Takes apart the lines that `perf script` prints.
#include "formats/perf/syntax.h"

#include <ctype.h>

enum {
	// perf pads its fields, which tells a period from a tid or an address where little else
	// does.
	PERIOD_COLUMNS = 10,
	USUAL_TIME_DECIMALS = 6,
};

// Far enough from the limit of a profile's times that differences stay within it.
#define MOST_SECONDS 2300000000

bool tk_perf_parse_number(struct tk_slice word, uint64_t *out)
{
	*out = 0;
	for (const char *at = word.start; at < word.end; at++)
		if (!isdigit((uint8_t)*at) || __builtin_mul_overflow(*out, 10, out) ||
		    __builtin_add_overflow(*out, *at - '0', out))
			return false;
	return !tk_slice_is_empty(word);
}

static bool is_hex(struct tk_slice word)
{
	for (const char *at = word.start; at < word.end; at++)
		if (!isxdigit((uint8_t)*at))
			return false;
	return !tk_slice_is_empty(word);
}

static bool parse_time(struct tk_slice word, size_t least_decimals, int64_t *out_ns)
{
	if (!tk_slice_ends_with(word, ":"))
		return false;
	word.end--;
	uint64_t seconds, fraction;
	if (!tk_perf_parse_number(tk_slice_take_until(&word, '.'), &seconds) ||
	    !tk_perf_parse_number(word, &fraction) || seconds > MOST_SECONDS ||
	    tk_slice_length(word) < least_decimals || tk_slice_length(word) > 9)
		return false;
	for (size_t decimals = tk_slice_length(word); decimals < 9; decimals++)
		fraction *= 10;
	*out_ns = (int64_t)(seconds * 1000000000 + fraction);
	return true;
}

static bool parse_id(struct tk_slice word, int64_t *out)
{
	bool negative = tk_slice_starts_with(word, "-");
	word.start += negative;
	uint64_t id;
	if (!tk_perf_parse_number(word, &id) || id > UINT32_MAX)
		return false;
	*out = negative ? -(int64_t)id : (int64_t)id;
	return true;
}

static bool parse_ids(struct tk_slice word, struct tk_perf_header *out)
{
	int64_t pid = 0;
	if (tk_slice_contains(word, "/") && !parse_id(tk_slice_take_until(&word, '/'), &pid))
		return false;
	if (!parse_id(word, &out->tid))
		return false;
	out->pid = pid;
	return true;
}

// "[003]", the mode letters of -F +misc, or the date and hour of -F +tod.
static bool follows_tid(struct tk_slice word)
{
	if (tk_slice_is_empty(word))
		return false;
	int64_t cpu;
	if (*word.start == '[' && tk_slice_ends_with(word, "]"))
		return parse_id((struct tk_slice){word.start + 1, word.end - 1}, &cpu);
	if (isdigit((uint8_t)*word.start))
		return tk_slice_length(word) >= 10 &&
		       (word.start[4] == '-' || word.start[2] == ':');
	return strspn(word.start, "KUHGgMESp") >= tk_slice_length(word);
}

// Works from the end, since only the command can be anything.
static void parse_task(struct tk_slice text, struct tk_perf_header *out)
{
	struct tk_slice rest = text, word;
	do
		word = tk_slice_take_last_word(&rest);
	while (follows_tid(word));
	out->has_tid = parse_ids(word, out);
	if (!out->has_tid) {
		rest = text;
		word = tk_slice_take_last_word(&rest);
		if (!tk_slice_starts_with(word, "[") || !follows_tid(word))
			rest = text;
	}
	out->command = tk_slice_trim(rest);
}

static bool is_event(struct tk_slice word)
{
	return tk_slice_length(word) > 1 && word.end[-1] == ':';
}

static void parse_after_time(struct tk_slice rest, struct tk_perf_header *out)
{
	struct tk_slice after = rest, word = tk_slice_take_word(&after), beyond = after;
	uint64_t period;
	if (tk_perf_parse_number(word, &period) &&
	    (word.end - rest.start < TK_PERF_ADDRESS_COLUMNS ||
	     is_event(tk_slice_take_word(&beyond)))) {
		out->has_period = true;
		out->period = (double)period;
		rest = after;
		word = tk_slice_take_word(&after);
	}
	if (is_event(word)) {
		out->event = (struct tk_slice){word.start, word.end - 1};
		rest = after;
	}
	out->rest = rest;
}

static bool parse_timed(struct tk_slice line, size_t least_decimals, struct tk_perf_header *out)
{
	for (struct tk_slice rest = line; !tk_slice_is_empty(rest);) {
		struct tk_slice word = tk_slice_take_word(&rest);
		if (!parse_time(word, least_decimals, &out->time_ns))
			continue;
		out->has_time = true;
		parse_task((struct tk_slice){line.start, word.start}, out);
		parse_after_time(rest, out);
		return true;
	}
	return false;
}

// What comes before the event, where no time separates the tid from the period.
static bool parse_task_and_period(struct tk_slice text, struct tk_perf_header *out)
{
	struct tk_slice rest = text, word = tk_slice_take_last_word(&rest);
	uint64_t period;
	out->has_period = tk_perf_parse_number(word, &period) &&
			  word.end - tk_slice_trim(rest).end >= PERIOD_COLUMNS;
	out->period = out->has_period ? (double)period : 0;
	parse_task(out->has_period ? rest : text, out);
	return out->has_tid || out->has_period;
}

bool tk_perf_parse_header(struct tk_slice line, struct tk_perf_header *out)
{
	const struct tk_slice none = {line.end, line.end};
	*out = (struct tk_perf_header){.event = none, .rest = none};
	// A command may hold something like a time, but hardly one as exact.
	if (parse_timed(line, USUAL_TIME_DECIMALS, out) || parse_timed(line, 1, out))
		return true;
	// The bound keeps a long line of colons from taking quadratic time.
	struct tk_slice rest = line;
	for (int words = 0; words < 32 && !tk_slice_is_empty(rest); words++) {
		struct tk_slice word = tk_slice_take_word(&rest);
		if (is_event(word) &&
		    parse_task_and_period((struct tk_slice){line.start, word.start}, out)) {
			out->event = (struct tk_slice){word.start, word.end - 1};
			out->rest = rest;
			return true;
		}
	}
	return false;
}

bool tk_perf_parse_bare_header(struct tk_slice line, struct tk_perf_header *out)
{
	const struct tk_slice none = {line.end, line.end};
	*out = (struct tk_perf_header){.event = none, .rest = none};
	return parse_task_and_period(line, out);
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
	const char *path = memmem(text.start, tk_slice_length(text), " (/", 3);
	return path ? path + 1 : NULL;
}

bool tk_perf_parse_frame(struct tk_slice line, struct tk_perf_frame *out)
{
	out->address = tk_slice_take_word(&line);
	if (!is_hex(out->address) || tk_slice_length(out->address) > TK_PERF_ADDRESS_COLUMNS)
		return false;
	line = tk_slice_trim(line);
	const char *open = find_module(line);
	out->module = open ? (struct tk_slice){open + 1, line.end - 1}
			   : (struct tk_slice){line.end, line.end};
	out->symbol = tk_slice_trim((struct tk_slice){line.start, open ? open : line.end});

	const char *plus = memrchr(out->symbol.start, '+', tk_slice_length(out->symbol));
	if (plus && tk_slice_starts_with((struct tk_slice){plus, out->symbol.end}, "+0x") &&
	    is_hex((struct tk_slice){plus + 3, out->symbol.end}))
		out->symbol.end = plus;
	return true;
}

bool tk_perf_parse_header_frame(struct tk_slice rest, struct tk_perf_frame *out)
{
	// A tracepoint's fields or a data address may come first, so take the last padded address.
	const char *start = NULL;
	for (struct tk_slice left = rest; !tk_slice_is_empty(left);) {
		const char *previous_end = left.start;
		struct tk_slice word = tk_slice_take_word(&left);
		if (word.end - previous_end > TK_PERF_ADDRESS_COLUMNS && is_hex(word))
			start = word.start;
	}
	if (start)
		return tk_perf_parse_frame((struct tk_slice){start, rest.end}, out);
	return tk_perf_parse_frame(rest, out) && !tk_slice_is_empty(out->module);
}

bool tk_perf_parse_source(struct tk_slice line, struct tk_slice *file, uint32_t *number)
{
	line = tk_slice_trim(line);
	if (tk_slice_ends_with(line, " (inlined)"))
		line.end -= strlen(" (inlined)");
	const char *colon = memrchr(line.start, ':', tk_slice_length(line));
	uint64_t parsed = 0;
	bool known = colon && tk_perf_parse_number((struct tk_slice){colon + 1, line.end}, &parsed);
	*file = (struct tk_slice){line.start, known ? colon : line.start};
	*number = (uint32_t)TK_MIN(parsed, (uint64_t)UINT32_MAX);
	// Without debug information, perf prints "LIBRARY[ADDRESS]" or "SYMBOL+OFFSET".
	return known || tk_slice_ends_with(line, "]") ||
	       (tk_slice_contains(line, "+") && !tk_slice_contains(line, " "));
}
