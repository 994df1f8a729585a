// Recognises an allocator that is linked into a program's own file, where no hook can see its
// calls.
#pragma once

#include "record/model/recording.h"

// "jemalloc", "mimalloc" or "tcmalloc", or NULL. `fd` is the program's file, and may be -1.
const char *tk_static_allocator(struct tk_recording *recording, int fd);
