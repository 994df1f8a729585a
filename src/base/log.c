// Passes progress and warnings to the installed writer.
#include "base/log.h"

#include "base/alloc.h"
#include "base/cleanup.h"

static tk_log_writer *installed_writer;
static enum tk_log_level installed_level;

void tk_log_configure(tk_log_writer *writer, enum tk_log_level most_detailed)
{
	installed_writer = writer;
	installed_level = most_detailed;
}

void tk_log(enum tk_log_level level, const char *format, ...)
{
	if (!installed_writer || level > installed_level)
		return;
	va_list args;
	va_start(args, format);
	TK_AUTO(free) char *message = tk_vformat(format, args);
	va_end(args);
	installed_writer(level, message);
}
