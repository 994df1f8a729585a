// Joins a thread's labels to its stacks, and keeps the labels of a runtime such as the JVM.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

#include "wire/labels.h"
#include "wire/records.h"

struct tk_agent_thread;

enum {
	TK_FIRST_ROOM_FRAMES = 1024,
};

// What one walk with labels needs. A larger one takes its place when a stack does not fit.
struct tk_walk_room {
	uint32_t capacity; // In frames and labels.
	uint32_t epoch;
	uint64_t sent[64]; // Labels' codes that the recorder knows.
	struct tk_placed_label placed[TK_LABEL_OWNERS * TK_MAX_LABELS];
	bool last_is_second; // Which of the two stacks was the last that was sent.
	uint64_t words[];    // The stack pointers, and then the codes of two stacks.
};

#define TK_WALK_ROOM_BYTES(capacity) \
	(sizeof(struct tk_walk_room) + 3 * sizeof(uint64_t) * (capacity))

TK_INLINE uint64_t *tk_room_stack(struct tk_walk_room *room, bool last)
{
	return room->words + (size_t)room->capacity * (1 + (last == room->last_is_second));
}

struct tk_thread_labels {
	struct tk_labels *_Atomic of[TK_LABEL_OWNERS]; // NULL while it has none.
	struct tk_walk_room *for_samples;
	// These two are NULL until they are needed.
	struct tk_walk_room *for_markers;
	struct tk_labels *of_runtime;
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
// Maps the room for markers' stacks now, if the calling thread has none.
void tk_labels_prepare_for_markers(struct tk_agent_thread *thread);

// These walk as tk_stack_walk() does, and give codes that last until the next such walk.

// For a sample, with the labels merged in. NULL if the ring has no room for their texts, which
// counts as a lost sample.
const uint64_t *tk_labels_walk(struct tk_agent_thread *thread, const ucontext_t *context,
			       uint32_t *depth, bool *whole);

// The same without labels, and never NULL. Signals must be blocked.
const uint64_t *tk_labels_walk_bare(struct tk_agent_thread *thread, const ucontext_t *context,
				    uint32_t *depth, bool *whole);

// For a marker: the caller's frames from `caller_sp` up. Unless it returns NULL, call
// tk_labels_walk_done() when they have been copied.
const uint64_t *tk_labels_walk_here(struct tk_agent_thread *thread, uintptr_t caller_sp,
				    uint32_t *depth, bool *whole);
void tk_labels_walk_done(struct tk_agent_thread *thread);
