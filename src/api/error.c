// The text of the calling thread's last error.
#include "api/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "api/thread.h"

const char *tk_fail(const char *format, ...)
{
	struct tk_program_thread *thread = tk_own_thread();
	if (!thread)
		return "out of memory";
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(thread->error, sizeof thread->error, format, arguments);
	va_end(arguments);
	return thread->error;
}
