// Keeps files open without using up the recorder's descriptors.
//
// Attaching takes a perf event for each thread on each CPU, which are never used again but must
// stay open. A shelf is a sleeping thread with a descriptor table of its own.
#pragma once

#include <stddef.h>

// Takes the descriptors, closing them here, and sorts `fds`. On failure it gives NULL, and they
// stay the caller's.
struct tk_fd_shelf *tk_fd_shelf_create(int *fds, size_t count);
// Closes the files.
void tk_fd_shelf_destroy(struct tk_fd_shelf *shelf);
