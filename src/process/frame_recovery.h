// Finds the frame pointer of a thread that is known only by its stack pointer and address.
#pragma once

#include <sys/types.h>

#include "base/map.h"
#include "unwind/walk.h"

// The frame pointer of `frame`, where a walk ended with TK_WALK_NO_REGISTER, or 0 if it is in any
// doubt. `frame_key` is the frame's. `sizes` remembers what was measured of each frame key.
uint64_t tk_recover_frame_pointer(struct tk_unwind_target *target, pid_t task,
				  const struct tk_frame_regs *frame, uint64_t frame_key,
				  struct tk_map *sizes);
