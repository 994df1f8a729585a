// Keeps files open without using up the recorder's descriptors.
//
// Attaching takes a perf event for each thread on each CPU, which are never used again but must
// stay open. A pool is a sleeping thread with a descriptor table of its own.
#pragma once

#include <stddef.h>

// Takes the descriptors, closing them here, and sorts `fds`. On failure it gives NULL, and they
// stay the caller's.
struct tk_descriptor_pool *tk_descriptor_pool_create(int *fds, size_t count);
// Closes the files.
void tk_descriptor_pool_destroy(struct tk_descriptor_pool *pool);
