// Takes apart the first line of a sample in the text of `perf script`.
#include "formats/perf/header.h"

#include <ctype.h>

enum {
	TID_WIDTH = 5,
	PERIOD_WIDTH = 10,
	USUAL_TIME_DECIMALS = 6,
	// A shorter first word of hexadecimal digits is a command, such as "cc1".
	SHORTEST_DATA_ADDRESS = 6,
};

// Far enough from the limit of a profile's times that differences stay within it.
#define MAX_SECONDS 2300000000

bool tk_perf_is_hex(struct tk_slice word)
{
	for (const char *at = word.start; at < word.end; at++)
		if (!isdigit((uint8_t)*at) && (*at < 'a' || *at > 'f'))
			return false;
	return !tk_slice_is_empty(word);
}

static bool parse_time(struct tk_slice word, size_t least_decimals, int64_t *out_ns)
{
	if (!tk_slice_ends_with(word, ":"))
		return false;
	word.end--;
	uint64_t seconds, fraction;
	if (!tk_slice_to_number(tk_slice_take_until(&word, '.'), &seconds) ||
	    !tk_slice_to_number(word, &fraction) || seconds > MAX_SECONDS ||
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
	if (!tk_slice_to_number(word, &id) || id > UINT32_MAX)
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

// "[003]", or the date or the hour of -F +tod.
static bool is_cpu_or_date(struct tk_slice word)
{
	int64_t cpu;
	if (tk_slice_starts_with(word, "[") && tk_slice_ends_with(word, "]"))
		return parse_id((struct tk_slice){word.start + 1, word.end - 1}, &cpu);
	return tk_slice_length(word) >= 10 && isdigit((uint8_t)*word.start) &&
	       (word.start[4] == '-' || word.start[2] == ':');
}

// The letters of -F +misc, such as K for the kernel.
static bool is_mode(struct tk_slice word)
{
	return !tk_slice_is_empty(word) && strspn(word.start, "KUHGgMESp") >= tk_slice_length(word);
}

// Of the word that was last taken from the end of `rest`.
static size_t width_of(struct tk_slice word, struct tk_slice rest)
{
	while (rest.end > rest.start && tk_is_blank(rest.end[-1]))
		rest.end--;
	return (size_t)(word.end - rest.end);
}

// In "worker 1" the number is part of the command. A tid is wider, or follows such a number.
static bool could_be_tid(struct tk_slice word, struct tk_slice rest)
{
	uint64_t number;
	return width_of(word, rest) >= TID_WIDTH || tk_slice_contains(word, "/") ||
	       tk_slice_to_number(tk_slice_take_last_word(&rest), &number);
}

// Works from the end, since only the command can be anything.
static void parse_task(struct tk_slice text, struct tk_perf_header *out)
{
	struct tk_slice rest = text, word;
	do
		word = tk_slice_take_last_word(&rest);
	while (is_cpu_or_date(word) || is_mode(word));
	out->has_tid = (out->has_time || could_be_tid(word, rest)) && parse_ids(word, out);
	if (out->has_tid) {
		out->command = tk_slice_trim(rest);
		return;
	}
	// A command may end in what looks like a mode, but perf pads a real one.
	for (rest = text;; text = rest) {
		word = tk_slice_take_last_word(&rest);
		if (!is_cpu_or_date(word) && !(is_mode(word) && !strncmp(word.end, "   ", 3)))
			break;
	}
	out->command = tk_slice_trim(text);
}

static bool is_event(struct tk_slice word)
{
	return tk_slice_length(word) > 1 && word.end[-1] == ':';
}

static void parse_after_time(struct tk_slice rest, struct tk_perf_header *out)
{
	struct tk_slice after = rest, word = tk_slice_take_word(&after), beyond = after;
	uint64_t period;
	if (tk_slice_to_number(word, &period) && (word.end - rest.start < TK_PERF_ADDRESS_WIDTH ||
						  is_event(tk_slice_take_word(&beyond)))) {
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

static struct tk_perf_header empty_header(struct tk_slice line)
{
	const struct tk_slice none = {line.end, line.end};
	return (struct tk_perf_header){.command = none, .event = none, .rest = none};
}

bool tk_perf_parse_timed_header(struct tk_slice line, struct tk_perf_header *out, bool *exact)
{
	*out = empty_header(line);
	*exact = false;
	if (!memchr(line.start, ':', tk_slice_length(line)))
		return false;
	// A command may hold something like a time, but hardly one as exact.
	*exact = parse_timed(line, USUAL_TIME_DECIMALS, out);
	return *exact || parse_timed(line, 1, out);
}

// Whether the word is one of the padded numbers that follow the event: an address or a weight.
static bool is_wide_number(struct tk_slice word, size_t width, bool first)
{
	if (width < TK_PERF_ADDRESS_WIDTH || !tk_perf_is_hex(word))
		return false;
	return width > TK_PERF_ADDRESS_WIDTH ||
	       (first && (*word.start == '0' || tk_slice_length(word) >= SHORTEST_DATA_ADDRESS));
}

// Sets the event and the rest, and returns what comes before them.
static struct tk_slice split_at_event(struct tk_slice line, struct tk_perf_header *out)
{
	for (struct tk_slice rest = line; !tk_slice_is_empty(rest);) {
		struct tk_slice from = rest, word = tk_slice_take_word(&rest);
		if (is_event(word)) {
			out->event = (struct tk_slice){word.start, word.end - 1};
			out->rest = rest;
		} else if (is_wide_number(word, (size_t)(word.end - from.start),
					  from.start == line.start)) {
			out->rest = from;
		} else {
			continue;
		}
		return (struct tk_slice){line.start, from.start};
	}
	return line;
}

void tk_perf_parse_timeless_header(struct tk_slice line, struct tk_perf_header *out)
{
	*out = empty_header(line);
	struct tk_slice task = split_at_event(line, out), rest = task;
	struct tk_slice word = tk_slice_take_last_word(&rest);
	uint64_t period;
	if (tk_slice_to_number(word, &period) && width_of(word, rest) >= PERIOD_WIDTH) {
		out->period = (double)period;
		task = rest;
	}
	parse_task(task, out);
}
