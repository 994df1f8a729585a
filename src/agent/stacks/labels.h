// Joins a thread's labels to its stacks.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

#include "agent/session/thread.h"
#include "wire/records.h"

// `labels` may be NULL.
void tk_labels_bind(struct tk_agent_thread *thread, int owner, struct tk_labels *labels);
// A new recording of the thread begins, so every label's text must be sent again.
void tk_labels_begin(struct tk_agent_thread *thread);
// Maps the buffers for markers' stacks now, if the calling thread has none.
void tk_labels_prepare_for_markers(struct tk_agent_thread *thread);

TK_INLINE bool tk_has_labels(const struct tk_agent_thread *thread)
{
	bool any = false;
	for (int owner = 0; owner < TK_LABEL_OWNERS; owner++) {
		const struct tk_labels *labels = thread->labels.of[owner];
		any |= labels && labels->count;
	}
	return any;
}

// These walk as tk_stack_walk() does, and give frame keys that last until the next such walk.

// For a sample, with the labels merged in. NULL if the ring has no room for their texts, which
// counts as a lost sample.
const uint64_t *tk_labels_walk(struct tk_agent_thread *thread, const ucontext_t *context,
			       uint32_t *depth, bool *whole);

// The same without labels, and never NULL. Signals must be blocked.
const uint64_t *tk_labels_walk_bare(struct tk_agent_thread *thread, const ucontext_t *context,
				    uint32_t *depth, bool *whole);

// From a place in the calling thread that has not returned yet, the frames from `caller_sp` up.
// Unless it returns NULL, call tk_labels_walk_done() when they have been copied.
const uint64_t *tk_labels_walk_from(struct tk_agent_thread *thread, const ucontext_t *context,
				    uintptr_t caller_sp, uint32_t *depth, bool *whole);
void tk_labels_walk_done(struct tk_agent_thread *thread);
