// Errors as values that carry file and cause. NULL is success.
#pragma once

#include <stdbool.h>

#include "base/cleanup.h"
#include "base/cursor.h"
#include "base/macros.h"

struct tokay_error {
	char *message; // May quote a profile: pass it through base/text.h on the way to a terminal.
	bool usage;    // The request was wrong, not the input: exit status 2, HTTP 400.
};

#define TK_ERROR __attribute__((returns_nonnull, warn_unused_result))

TK_ERROR struct tokay_error *tk_error(const char *format, ...) TK_PRINTF(1, 2);
TK_ERROR struct tokay_error *tk_error_usage(const char *format, ...) TK_PRINTF(1, 2);
// "PATH: cannot open: No such file or directory". `path` may be NULL.
TK_ERROR struct tokay_error *tk_error_os(int code, const char *path, const char *action);
// "byte 4096: chunk header is cut short"
TK_ERROR struct tokay_error *tk_error_at(const struct tk_cursor *in, const char *format, ...)
	TK_PRINTF(2, 3);
// Puts "CONTEXT: " before the message, and returns `error`. NULL stays NULL.
TK_MUST_USE struct tokay_error *tk_error_within(struct tokay_error *error, const char *format, ...)
	TK_PRINTF(2, 3);

TK_INLINE struct tokay_error *tk_error_in_file(struct tokay_error *error, const char *path)
{
	return tk_error_within(error, "%s", path);
}

void tk_error_destroy(struct tokay_error *error);
TK_DEFINE_AUTO(error, struct tokay_error)

// Returns the error of a call that fails.
#define TK_TRY(call)                                     \
	do {                                             \
		struct tokay_error *tk_failure = (call); \
		if (TK_UNLIKELY(tk_failure))             \
			return tk_failure;               \
	} while (0)
