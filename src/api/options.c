// Turns tokay_start()'s options into those of `tokay record`, which checks them.
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/control.h"
#include "api/thread.h"

enum {
	MOST_WORDS = 8,
	MOST_OPTION_BYTES = 4096,
};

struct words {
	char *items[MOST_WORDS + 1];
	size_t count;
	bool failed;
};

TK_PRINTF(2, 3) static void add(struct words *words, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	if (vasprintf(&words->items[words->count], format, arguments) < 0)
		words->failed = true;
	else
		words->count++;
	va_end(arguments);
}

static const char *read_options(const struct tokay_options *given, struct tokay_options *out)
{
	if (given->size < sizeof given->size || given->size > MOST_OPTION_BYTES)
		return "options->size must be sizeof(struct tokay_options)";
	memcpy(out, given, TK_MIN(given->size, sizeof *out));
	bool newer = out->flags & ~(uint64_t)TOKAY_START_PAUSED;
	for (size_t at = sizeof *out; at < given->size; at++)
		newer |= ((const char *)given)[at] != 0;
	return newer || out->sampler > TOKAY_SAMPLER_TICK
		       ? "the options ask for something that this version of libtokay lacks"
		       : NULL;
}

static uint64_t microseconds(uint64_t ns)
{
	return TK_MAX(ns / 1000, UINT64_C(1));
}

static void spell(const struct tokay_options *options, struct words *words)
{
	add(words, "--output=%s", options->output ? options->output : "");
	if (options->threads && *options->threads)
		add(words, "--threads=%s", options->threads);
	if (options->rate_hz)
		add(words, "--rate=%" PRIu32, options->rate_hz);
	if (options->sampler)
		add(words, "--sampler=%s",
		    options->sampler == TOKAY_SAMPLER_TICK ? "tick" : "inside");
	if (options->flags & TOKAY_START_PAUSED)
		add(words, "--paused");
	if (options->jank_ns)
		add(words, "--jank=%" PRIu64 "us", microseconds(options->jank_ns));
	if (options->keep_last_ns)
		add(words, "--keep-last=%" PRIu64 "us", microseconds(options->keep_last_ns));
	if (options->max_bytes)
		add(words, "--max-size=%" PRIu64, options->max_bytes);
}

const char *tokay_start(const struct tokay_options *options)
{
	struct tokay_options known = {0};
	const char *error = options ? read_options(options, &known) : NULL;
	if (error)
		return error;
	int saved_errno = errno;
	struct words words = {0};
	spell(&known, &words);
	error = words.failed ? "out of memory" : tk_start_with((const char **)words.items);
	for (size_t i = 0; i < words.count; i++)
		free(words.items[i]);
	errno = saved_errno;
	return error;
}
