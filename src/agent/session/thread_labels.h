// A thread's labels, and the buffers in which its stacks are walked and joined with them.
#pragma once

#include "wire/labels.h"

enum {
	TK_FIRST_ROOM_FRAMES = 1024,
};

// The buffers for one walk of a stack with its labels. They are replaced by larger ones when a
// stack does not fit.
struct tk_walk_room {
	uint32_t capacity; // In frames and labels.
	uint32_t epoch;
	uint64_t sent[64]; // Labels' frame keys that the recorder knows.
	struct tk_placed_label placed[TK_LABEL_OWNERS * TK_MAX_LABELS];
	bool last_is_second; // Which of the two stacks was the last that was sent.
	uint64_t words[];    // The stack pointers, and then the frame keys of two stacks.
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
