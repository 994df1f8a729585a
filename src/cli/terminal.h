// Standard output and standard error: results, messages, colour and width.
#pragma once

#include "base/buffer.h"
#include "base/log.h"

bool tk_is_terminal(int fd);
// True on a terminal that is not "dumb", unless NO_COLOR is set.
bool tk_terminal_colour(int fd);
// The terminal's columns, or 0 if `fd` is no terminal and lines should not be cut.
unsigned tk_terminal_width(int fd);

// A buffer that drains into standard output. A full disk is an error at tk_buffer_flush(). A reader
// that has gone, as `head` does, is none: the rest is discarded. Signal settings are left as they
// were, because a recorded program inherits them.
struct tk_buffer tk_stdout_buffer(void);
// The same for standard error.
struct tk_buffer tk_stderr_buffer(void);

// "tokay: MESSAGE" on standard error, with control characters spelt out.
void tk_print_error(const struct tokay_error *error);
// The writer for base/log.h. Each message is one line and one write, so any thread may log.
void tk_print_log(enum tk_log_level level, const char *message);

// Shows one line of progress, in place of the last, if standard error is a terminal. NULL erases
// it, and so does any message.
void tk_print_status(const char *text);
