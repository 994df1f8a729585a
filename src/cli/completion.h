// Finds what may come next on a command line, from the commands' own tables.
#pragma once

#include "base/buffer.h"

// `words` are those after "tokay", the last being the one to complete. Writes a line for each
// candidate, with a tab before its meaning. If the shell is to do the work, it writes instead
// ":files", or ":command N" where the Nth of `words`, from 0, begins another command's line.
void tk_complete(struct tk_buffer *out, char *const *words, size_t count);
