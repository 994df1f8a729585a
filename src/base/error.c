// Errors as values that carry file and cause.
#include "base/error.h"

#include <string.h>

#include "base/alloc.h"

#define FORMAT_ARGS(format)                            \
	({                                             \
		va_list args;                          \
		va_start(args, format);                \
		char *text = tk_vformat(format, args); \
		va_end(args);                          \
		text;                                  \
	})

static struct tokay_error *error_from(char *message, bool usage)
{
	struct tokay_error *error = TK_NEW(struct tokay_error, 1);
	error->message = message;
	error->usage = usage;
	return error;
}

struct tokay_error *tk_error(const char *format, ...)
{
	return error_from(FORMAT_ARGS(format), false);
}

struct tokay_error *tk_error_usage(const char *format, ...)
{
	return error_from(FORMAT_ARGS(format), true);
}

struct tokay_error *tk_error_os(int code, const char *path, const char *action)
{
	if (!path)
		return tk_error("%s: %s", action, strerror(code));
	return tk_error("%s: %s: %s", path, action, strerror(code));
}

struct tokay_error *tk_error_at(const struct tk_cursor *in, const char *format, ...)
{
	TK_AUTO(free) char *cause = FORMAT_ARGS(format);
	return tk_error("byte %zu: %s", tk_cursor_offset(in), cause);
}

struct tokay_error *tk_error_within(struct tokay_error *error, const char *format, ...)
{
	if (!error)
		return NULL;
	TK_AUTO(free) char *context = FORMAT_ARGS(format);
	TK_AUTO(free) char *cause = error->message;
	error->message = tk_format("%s: %s", context, cause);
	return error;
}

void tk_error_destroy(struct tokay_error *error)
{
	if (!error)
		return;
	free(error->message);
	free(error);
}
