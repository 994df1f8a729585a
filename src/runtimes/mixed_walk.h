// Walks one stack through its native frames and those of every runtime in the process.
//
//	tk_walk_start(&walk, target, thread.regs);
//	tk_mixed_walk_start(&mixed, &walk, &thread, runtimes, kept);
//	while (tk_mixed_walk_next(&mixed))
//		keep(walk.code);
#pragma once

#include "runtimes/runtime.h"

struct tk_mixed_walk {
	struct tk_walk *walk;
	struct tk_runtime_walk
		*outermost; // The others are its `inner` ones. NULL if there is none.
	union tk_mixed_part {
		struct tk_runtime_walk part;
		_Alignas(16) char room[TK_RUNTIME_WALK_BYTES];
	} parts[TK_MAX_RUNTIMES];
};

// What the runtimes keep for one thread, in the order of tk_runtime_kinds. It starts as zeros.
struct tk_kept_words {
	uint64_t of[TK_MAX_RUNTIMES][TK_RUNTIME_THREAD_WORDS];
};

// `runtimes` are in the same order, with NULL for each that is absent or not ready.
void tk_mixed_walk_start(struct tk_mixed_walk *mixed, struct tk_walk *walk,
			 const struct tk_runtime_thread *thread,
			 struct tk_runtime *const runtimes[TK_MAX_RUNTIMES],
			 struct tk_kept_words *kept);

// The part of tk_mixed_walk_next that is not inline.
bool tk_mixed_walk_rescue(struct tk_mixed_walk *mixed);

TK_INLINE bool tk_mixed_walk_next(struct tk_mixed_walk *mixed)
{
	struct tk_runtime_walk *part = mixed->outermost;
	if (!part)
		return tk_walk_next(mixed->walk);
	return part->runtime->kind->next(part) || tk_mixed_walk_rescue(mixed);
}

// The rest is for after the walk.

// Whether a runtime's stack changed while it was read. The caller must then drop every managed
// frame, and put one with the name TK_NAME_TORN where the outermost of them was.
TK_INLINE bool tk_mixed_walk_is_torn(const struct tk_mixed_walk *mixed)
{
	const struct tk_runtime_walk *part = mixed->outermost;
	while (part && !part->torn)
		part = part->inner;
	return part;
}

// The number of the name that a runtime has for the thread, or 0.
TK_INLINE uint32_t tk_mixed_walk_thread_name(const struct tk_mixed_walk *mixed)
{
	const struct tk_runtime_walk *part = mixed->outermost;
	while (part && !part->thread_name)
		part = part->inner;
	return part ? part->thread_name : 0;
}
