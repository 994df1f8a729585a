// This process as the target of a walk, for tests and benchmarks.
#pragma once

#include "unwind/walk.h"

// Notes the modules and the writable memory that the process has now, so that a signal handler can
// walk. Call it again after loading a library or starting a thread.
struct tk_unwind_target *own_process_scan(void);
