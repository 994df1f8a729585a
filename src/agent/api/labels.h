// Joins a thread's labels to its stacks, and keeps the labels of a runtime such as the JVM.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

#include "wire/labels.h"
#include "wire/records.h"

struct tk_agent_thread;

// What one walk with labels needs.
struct tk_label_room {
	uint64_t sent[64]; // Codes that the recorder knows.
	uint32_t epoch;
	struct tk_placed_label placed[TK_LABEL_OWNERS * TK_MAX_LABELS];
	uint64_t sps[TK_MAX_DEPTH];
};

// A thread touches none of it until it has labels, or a marker with a stack.
struct tk_label_memory {
	struct tk_labels of_runtime;
	struct tk_label_room for_samples;
	struct tk_label_room for_markers;
	uint64_t marker_codes[TK_MAX_DEPTH];
};

struct tk_thread_labels {
	struct tk_labels *_Atomic of[TK_LABEL_OWNERS]; // NULL while it has none.
	struct tk_label_memory *memory;
	struct tk_parked_label *spare_nodes;
	bool has_sent;
	_Atomic bool walking_here;
};

// A runtime's labels for the calling thread. `place` is an address in the frame that holds the
// label, with TK_LABEL_LOOSE if it may outlive that frame. See tk_labels_pop().
void tk_label_push(const char *name, const char *category, const char *text, uint64_t place);
void tk_label_pop(uint64_t place);

// `labels` may be NULL.
void tk_labels_bind(struct tk_agent_thread *thread, int owner, struct tk_labels *labels);
// The thread is about to be sampled, by a recorder that knows nothing of it.
void tk_labels_begin(struct tk_agent_thread *thread);
// The thread has ended.
void tk_labels_end(struct tk_agent_thread *thread);

#define TK_LABELS_LOST UINT32_MAX

// As tk_stack_walk(), with the labels merged in, for a sample. TK_LABELS_LOST if the ring has no
// room for their texts, which counts as a lost sample.
uint32_t tk_labels_walk(struct tk_agent_thread *thread, const ucontext_t *context, uint64_t *codes,
			bool *whole);

// The same for a marker: the caller's frames from `caller_sp` up. Unless it returns NULL, call
// tk_labels_walk_done() when they have been copied.
const uint64_t *tk_labels_walk_here(struct tk_agent_thread *thread, uintptr_t caller_sp,
				    uint32_t *depth, bool *whole);
void tk_labels_walk_done(struct tk_agent_thread *thread);
