// The text of the calling thread's last error.
#pragma once

#include "base/macros.h"

// Returns the text. The arguments may not point into the last one.
const char *tk_fail(const char *format, ...) TK_PRINTF(1, 2);
