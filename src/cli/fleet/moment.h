// Reads dates, and lengths of time in seconds. Failures are usage errors.
#pragma once

#include <stdint.h>

#include "base/error.h"

// A length of time, in whole seconds and at least one.
TK_MUST_USE struct tokay_error *tk_parse_seconds(const char *text, uint32_t *out_s);
// "2026-03-01", "2026-03-01 14:30", either with "Z" or "+01:00"; "@1772375400"; or "2h", for that
// long ago. Gives seconds since 1970.
TK_MUST_USE struct tokay_error *tk_parse_moment(const char *text, uint32_t *out_s);
