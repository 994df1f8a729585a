// Compares text in any letter case, accented letters included, whatever the user's locale.
#pragma once

#include "base/buffer.h"

// Replaces the buffer's contents with `text` in lower case, and returns them.
const char *tk_casefold(struct tk_buffer *scratch, const char *text);
