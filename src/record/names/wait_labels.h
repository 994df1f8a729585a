// Copies a waiting thread's labels from its process, and places them among its frames.
#pragma once

#include "process/stack.h"
#include "record/model/recording.h"
#include "wire/labels.h"

// Zeroed, it is ready.
struct tk_wait_labels {
	struct tk_labels copies[TK_LABEL_OWNERS]; // Each label's text is in its `own`.
	struct tk_placed_label placed[TK_LABEL_OWNERS * TK_MAX_LABELS];
	uint32_t count;
};

// `stack` has just been read. False if the thread has run since, so that the two may not match.
bool tk_wait_labels_read(struct tk_wait_labels *labels, const struct tk_recorded_thread *thread,
			 const struct tk_remote_thread *remote,
			 const struct tk_remote_stack *stack);
