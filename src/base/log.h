// Progress and warnings. Callers do not know where a message goes: the command line installs the
// one writer, and without one, messages are dropped.
#pragma once

#include "base/macros.h"

enum tk_log_level {
	TK_LOG_WARNING,
	TK_LOG_NOTE,
	TK_LOG_VERBOSE,
};

typedef void tk_log_writer(enum tk_log_level level, const char *message);

// Call it before any thread starts.
void tk_log_configure(tk_log_writer *writer, enum tk_log_level most_detailed);
void tk_log(enum tk_log_level level, const char *format, ...) TK_PRINTF(2, 3);
