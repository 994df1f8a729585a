// Reads a file by the path that another process knows it by, in that process's root and working
// folders. Once the process has gone, this machine's own files are the best guess.
#pragma once

#include <sys/stat.h>

#include "base/buffer.h"

// Free it.
char *tk_program_path_from_here(pid_t pid, const char *path);
bool tk_stat_program_file(pid_t pid, const char *path, struct stat *out);

// Appends the contents. The program chose the path, so anything but a regular file is refused.
TK_MUST_USE struct tokay_error *tk_read_program_file(pid_t pid, const char *path, int most_mb,
						     struct tk_buffer *out);
