// Groups threads that do one job into pools.
#pragma once

#include "base/buffer.h"
#include "profile/profile.h"

// Gives a pool to each thread that has none and shares its job with another: by its name without
// the worker's number or, if the program did not name it, by the function that it was started on.
void tk_profile_find_pools(struct tk_profile *profile);

// "StyleThread" for "StyleThread#4", "pool-1-thread" for "pool-1-thread-3". It replaces the
// buffer's contents.
const char *tk_pool_name(struct tk_buffer *scratch, const char *thread_name);
