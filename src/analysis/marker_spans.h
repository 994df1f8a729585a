// --during and --outside: narrows each thread's times by its own markers.
#pragma once

#include "analysis/selection.h"

TK_MUST_USE struct tokay_error *tk_selection_narrow(struct tk_selection *selection,
						    const struct tk_transform *transform);

// Splits "NAME>16ms" or "NAME". Free the name.
TK_MUST_USE struct tokay_error *tk_parse_marker_test(const char *text, char **name,
						     int64_t *longer_than_ns);
