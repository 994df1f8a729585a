// A piece of a line, and the ways in which text formats take lines apart.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/macros.h"

struct tk_slice {
	const char *start;
	const char *end;
};

TK_INLINE bool tk_is_blank(char byte)
{
	return byte == ' ' || byte == '\t' || byte == '\r';
}

TK_INLINE size_t tk_slice_length(struct tk_slice span)
{
	return (size_t)(span.end - span.start);
}

TK_INLINE bool tk_slice_is_empty(struct tk_slice span)
{
	return span.start == span.end;
}

TK_INLINE struct tk_slice tk_slice_trim(struct tk_slice span)
{
	while (span.start < span.end && tk_is_blank(*span.start))
		span.start++;
	while (span.start < span.end && tk_is_blank(span.end[-1]))
		span.end--;
	return span;
}

TK_INLINE bool tk_slice_starts_with(struct tk_slice span, const char *text)
{
	return tk_slice_length(span) >= strlen(text) && !memcmp(span.start, text, strlen(text));
}

TK_INLINE bool tk_slice_ends_with(struct tk_slice span, const char *text)
{
	size_t length = strlen(text);
	return tk_slice_length(span) >= length && !memcmp(span.end - length, text, length);
}

TK_INLINE bool tk_slice_contains(struct tk_slice span, const char *text)
{
	return strlen(text) == 1 ? memchr(span.start, *text, tk_slice_length(span))
				 : memmem(span.start, tk_slice_length(span), text, strlen(text));
}

// False unless it is all decimal digits, and they fit in 64 bits.
TK_INLINE bool tk_slice_to_number(struct tk_slice word, uint64_t *out)
{
	*out = 0;
	for (const char *at = word.start; at < word.end; at++)
		if (*at < '0' || *at > '9' || __builtin_mul_overflow(*out, 10, out) ||
		    __builtin_add_overflow(*out, *at - '0', out))
			return false;
	return !tk_slice_is_empty(word);
}

// These three remove a piece from `rest`, and return it. It is empty if there is none.

TK_INLINE struct tk_slice tk_slice_take_word(struct tk_slice *rest)
{
	while (rest->start < rest->end && tk_is_blank(*rest->start))
		rest->start++;
	const char *start = rest->start;
	while (rest->start < rest->end && !tk_is_blank(*rest->start))
		rest->start++;
	return (struct tk_slice){start, rest->start};
}

TK_INLINE struct tk_slice tk_slice_take_last_word(struct tk_slice *rest)
{
	while (rest->start < rest->end && tk_is_blank(rest->end[-1]))
		rest->end--;
	const char *end = rest->end;
	while (rest->start < rest->end && !tk_is_blank(rest->end[-1]))
		rest->end--;
	return (struct tk_slice){rest->end, end};
}

// The separator is removed too.
TK_INLINE struct tk_slice tk_slice_take_until(struct tk_slice *rest, char separator)
{
	const char *found = memchr(rest->start, separator, tk_slice_length(*rest));
	struct tk_slice piece = {rest->start, found ? found : rest->end};
	rest->start = found ? found + 1 : rest->end;
	return piece;
}
