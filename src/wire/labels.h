// A thread's open labels, and where they belong among its frames.
//
// They lie in the process's own memory, not in a slot, so that they can be older than a recording
// and live on through fork. Only their thread changes them. Its signal handler reads them at any
// moment, and the recorder copies them while the thread waits.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/macros.h"

enum {
	TK_MAX_LABELS = 255,
	TK_LABEL_TEXT_BYTES = 224,
	// libtokay keeps one stack of labels for each thread, and the agent one for runtimes.
	TK_LABELS_OF_PROGRAM = 0,
	TK_LABELS_OF_RUNTIME,
	TK_LABEL_OWNERS,
};

// Set in a place if the label may outlive the frame that pushed it.
#define TK_LABEL_LOOSE (UINT64_C(1) << 63)

struct tk_label_text {
	uint64_t hash;                   // 0 if it is still to be worked out.
	char bytes[TK_LABEL_TEXT_BYTES]; // The category, then the name, each with its zero.
};

struct tk_label {
	uint64_t place;                    // An address in the frame that pushed it.
	const struct tk_label_text *fixed; // Never freed. With NULL, `own` counts.
	uint64_t site;                     // Where the push returned to, or 0.
	struct tk_label_text own;
};

struct tk_labels {
	_Atomic uint32_t count;
	uint32_t skipped;    // Loose labels that found no room, and are still to be popped.
	uint32_t overflowed; // Some label has found no room.
	struct tk_label items[TK_MAX_LABELS];
};

// Any of the three may be NULL. What is too long is cut, and ends in an ellipsis.
void tk_label_text_set(struct tk_label_text *out, const char *name, const char *category,
		       const char *text);
uint64_t tk_label_text_hash(const struct tk_label_text *text);

// The label that tk_labels_commit() will open, or NULL.
struct tk_label *tk_labels_reserve(struct tk_labels *labels, uint64_t place);

TK_INLINE void tk_labels_commit(struct tk_labels *labels, uint32_t count)
{
	atomic_store_explicit(&labels->count, count, memory_order_release);
}

void tk_labels_push(struct tk_labels *labels, uint64_t place, uint64_t site, const char *name,
		    const char *category, const char *text);
// Closes the newest label at `place`, and the scopes that were opened in it and never left. With
// TK_LABEL_LOOSE alone, it closes the newest loose label.
void tk_labels_pop(struct tk_labels *labels, uint64_t place);
// Closes those from `low` up to `high`.
void tk_labels_remove(struct tk_labels *labels, uint64_t low, uint64_t high);

TK_INLINE uint64_t tk_label_place(const struct tk_label *label)
{
	return label->place & ~TK_LABEL_LOOSE;
}

// The frames of one walk, and the bounds of the stack that holds the outermost of them.
struct tk_label_frames {
	const uint64_t *sps; // Innermost first.
	uint32_t depth;
	bool whole;
	uint64_t stack_low;
	uint64_t stack_high;
};

struct tk_placed_label {
	const struct tk_label *label;
	uint32_t inner_frames; // How many of the frames lie inside it.
};

// Adds those of `labels` that belong to this walk to `placed`, which is kept outermost first, and
// returns the new count. A label on another stack, or in a scope that has gone, is left out.
uint32_t tk_labels_place(const struct tk_labels *labels, const struct tk_label_frames *frames,
			 struct tk_placed_label *placed, uint32_t count);
