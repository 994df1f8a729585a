// Reads the frames that a virtual thread has in the heap.
//
// When a virtual thread parks, HotSpot copies its frames to StackChunk objects. When it runs again,
// only the innermost few come back to the stack. The outermost of those returns to a stub, the
// return barrier, which fetches more. A walk that comes to the barrier goes on here.
#pragma once

#include "runtimes/hotspot/sites.h"

struct tk_frozen_frames {
	uint64_t continuation;
	uint64_t epoch; // See tk_objects_epoch().
	uint64_t chunk; // 0 after the last.
	// The next frame's stack pointers, as offsets in the chunk; 0 before its first frame. They
	// differ if the frame has called an interpreted method: see struct tk_frozen_caller.
	uint64_t sp;
	uint64_t own_sp;
	bool is_first;
};

enum tk_frozen_result {
	TK_FROZEN_MORE,
	TK_FROZEN_END, // The last frame key is that of Continuation.enterSpecial.
	TK_FROZEN_FAILED,
};

// `continuation` is the address of the Continuation object.
bool tk_frozen_frames_start(struct tk_hotspot *vm, uint64_t continuation,
			    struct tk_frozen_frames *frames);

// Fills `out->frame_keys` with the next frames, innermost first. It may give some even if it fails.
enum tk_frozen_result tk_frozen_frames_next(struct tk_hotspot *vm, struct tk_frozen_frames *frames,
					    struct tk_site *out);
