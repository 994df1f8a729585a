// Writes to a descriptor, however many calls that takes.
#pragma once

#include "base/error.h"

// The error says "cannot write: CAUSE".
TK_MUST_USE struct tokay_error *tk_write_all(int fd, const void *data, size_t size);
