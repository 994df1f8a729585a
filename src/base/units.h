// Reads numbers, times and sizes as people type them. Failures are usage errors that quote the
// text.
#pragma once

#include <stdint.h>

#include "base/error.h"

// A whole decimal number from `least` to `most`.
TK_MUST_USE struct tokay_error *tk_parse_integer(const char *text, int64_t least, int64_t most,
						 int64_t *out);
// A decimal number from `least` to `most`.
TK_MUST_USE struct tokay_error *tk_parse_number(const char *text, double least, double most,
						double *out);
// "1.5s": a number that is not negative, with ns, us, ms, s, m, h or d. Bare, it is ms.
TK_MUST_USE struct tokay_error *tk_parse_time(const char *text, int64_t *out_ns);
// "64M": a number with K, M, G or T, which are powers of 1024 and may end in B or iB, in any case.
TK_MUST_USE struct tokay_error *tk_parse_size(const char *text, int64_t *out_bytes);
