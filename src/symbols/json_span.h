// Picks values out of JSON that is all in memory, as cursors over their text. Only what is asked
// for is decoded, so the megabytes of source text in a source map cost one pass and no memory.
#pragma once

#include "base/arena.h"
#include "base/cursor.h"

// What is between the value's brackets or quotes. It has failed unless they begin with `opening`.
struct tk_cursor tk_json_span_inside(struct tk_cursor value, char opening);

// Takes the next item from the inside of an array.
bool tk_json_span_next(struct tk_cursor *items, struct tk_cursor *out);

// Finds an object's members. The cursor for a missing one has failed. False if it is no object, or
// is cut short.
bool tk_json_span_members(struct tk_cursor object, const char *const *keys, size_t count,
			  struct tk_cursor *out);

// NULL if it is no string.
const char *tk_json_span_text(struct tk_cursor value, struct tk_arena *arena);
// 0 unless it is a whole number of up to nine digits.
uint32_t tk_json_span_count(struct tk_cursor value);
