// Sends a report to the user's pager, if standard output is a terminal and the report is longer.
#pragma once

#include "base/buffer.h"

struct tk_pager;

// Stands between `out`, which drains into standard output, and its sink. Unless `pages`, it only
// ends the progress line before the first byte. NULL if standard output is no terminal.
struct tk_pager *tk_pager_create(struct tk_buffer *out, bool pages);
// Flushes the buffer, and waits until the user leaves the pager.
void tk_pager_destroy(struct tk_pager *pager);
