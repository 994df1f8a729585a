// --during and --outside: narrows each thread's times by its own markers, or by other threads'.
//
// Their argument is a marker's name, and then up to two bounds on its duration, each with one of
// the signs <, <=, > and >=: "request", "request>16ms", "request>1ms<=4ms". With "@FILTER" after
// that, the markers are those of the threads that the filter takes: "GC pause>5ms@*".
#pragma once

#include "analysis/selection.h"

TK_MUST_USE struct tokay_error *tk_selection_narrow(struct tk_selection *selection,
						    const struct tk_transform *transform);

// What the argument calls the markers of a name and kind. It is their name, unless a program has
// given its own markers that of the janks.
const char *tk_marker_test_name(const char *name, enum tk_marker_kind kind);

// Writes the argument that takes the markers of a name that last longer than `above_ns`, and no
// longer than `up_to_ns`. Either may be TK_NO_TIME, for no bound.
void tk_put_marker_test(struct tk_buffer *out, const char *name, int64_t above_ns,
			int64_t up_to_ns);

// Splits "NAME>16ms" or "NAME". Free the name.
TK_MUST_USE struct tokay_error *tk_parse_marker_test(const char *text, char **name,
						     int64_t *longer_than_ns);
