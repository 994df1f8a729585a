// Joins a thread's labels to its stacks.
#include "agent/stacks/labels.h"

#include <string.h>
#include <sys/mman.h>

#include "agent/session/events.h"
#include "agent/session/modules.h"
#include "agent/stacks/coroutines.h"
#include "agent/stacks/stack.h"
#include "agent/system/confinement.h"
#include "base/hash.h"
#include "wire/annotations.h"

enum {
	MOST_LABELS = TK_LABEL_OWNERS * TK_MAX_LABELS,
	ROOM_GROWTH = 4,
};

#define LOST UINT32_MAX

void tk_labels_bind(struct tk_agent_thread *thread, int owner, struct tk_labels *labels)
{
	thread->labels.of[owner] = labels;
	if (thread->armed && tk_recording())
		thread->slot->labels[owner] = (uintptr_t)labels;
}

void tk_labels_begin(struct tk_agent_thread *thread)
{
	struct tk_thread_labels *labels = &thread->labels;
	if (labels->has_sent)
		memset(labels->for_samples->sent, 0, sizeof labels->for_samples->sent);
	if (labels->has_sent && labels->for_markers)
		memset(labels->for_markers->sent, 0, sizeof labels->for_markers->sent);
	labels->has_sent = false;
	labels->walking_here = false;
	for (int owner = 0; owner < TK_LABEL_OWNERS; owner++)
		thread->slot->labels[owner] = (uintptr_t)labels->of[owner];
	thread->slot->stack_low = thread->stack_low;
	thread->slot->stack_high = thread->stack_high;
}

// Tells the recorder the label's text, unless it has been told lately. 0 if the ring is full.
TK_SIGSAFE static uint64_t code_of(struct tk_agent_thread *thread, struct tk_walk_room *room,
				   const struct tk_label *label)
{
	const struct tk_label_text *text = label->fixed ? label->fixed : &label->own;
	// A label may outlive the library that pushed it.
	const struct tk_unwind_module *module =
		label->site && !tk_unloads_under_way ? tk_module_at(label->site - 1) : NULL;
	uint64_t site = module ? label->site - 1 + module->key_offset : 0;
	uint64_t frame_key = TK_FRAME_KEY_LABEL | tk_hash_add(tk_label_text_hash(text), site);
	uint32_t epoch = tk_session.shared->label_epoch;
	if (room->epoch != epoch)
		memset(room->sent, 0, sizeof room->sent);
	room->epoch = epoch;
	uint64_t *sent = &room->sent[frame_key % TK_COUNT(room->sent)];
	if (*sent == frame_key)
		return frame_key;

	struct tk_slot *slot = thread->slot;
	bool for_sample = room == thread->labels.for_samples;
	struct tk_label_record *record =
		for_sample ? tk_ring_write(&thread->samples, TK_RECORD_LABEL, sizeof *record)
			   : tk_event_begin(thread, TK_RECORD_LABEL, sizeof *record);
	if (!record)
		return 0;
	record->frame_key = frame_key;
	record->site = site;
	memcpy(record->text, text->bytes, sizeof record->text);
	if (for_sample)
		tk_ring_publish(&slot->samples, &record->record);
	else
		tk_event_end(thread, &record->record);
	thread->labels.has_sent = true;
	return *sent = frame_key;
}

// Returns the new depth, or LOST.
TK_SIGSAFE static uint32_t merge(struct tk_agent_thread *thread, struct tk_walk_room *room,
				 const uint64_t *sps, uint64_t *frame_keys, uint32_t depth,
				 bool whole)
{
	struct tk_label_frames frames = {sps, depth, whole};
	struct tk_coroutine coroutine;
	if (depth && tk_coroutine_at(sps[depth - 1], &coroutine)) {
		frames.stack_low = coroutine.low;
		frames.stack_high = coroutine.high;
	} else if (depth && sps[depth - 1] >= thread->stack_low &&
		   sps[depth - 1] < thread->stack_high) {
		frames.stack_low = thread->stack_low;
		frames.stack_high = thread->stack_high;
	}
	uint32_t count = 0;
	for (int owner = 0; owner < TK_LABEL_OWNERS; owner++) {
		const struct tk_labels *labels = thread->labels.of[owner];
		if (labels)
			count = tk_labels_place(labels, &frames, room->placed, count);
		if (labels && labels->overflowed && !tk_session.shared->labels_overflowed)
			tk_session.shared->labels_overflowed = true;
	}

	uint32_t from = depth, to = depth + count;
	for (uint32_t i = 0; i < count; i++) {
		while (from > room->placed[i].inner_frames)
			frame_keys[--to] = frame_keys[--from];
		if (!(frame_keys[--to] = code_of(thread, room, room->placed[i].label)))
			return LOST;
	}
	return depth + count;
}

// Replaces a thread's buffers, which may be NULL, with larger ones. This makes system calls, and
// happens at most three times for each thread state.
__attribute__((noinline)) static bool tk_room_grow(struct tk_agent_thread *thread,
						   struct tk_walk_room **room)
{
	uint32_t before = *room ? (*room)->capacity : 0;
	uint32_t capacity = before ? TK_MIN(ROOM_GROWTH * before, (uint32_t)TK_MAX_DEPTH)
				   : TK_FIRST_ROOM_FRAMES;
	struct tk_walk_room *larger =
		capacity > before ? tk_memory_map(TK_WALK_ROOM_BYTES(capacity)) : NULL;
	if (!larger)
		return false;
	// This keeps the mapping apart from the program's, so that mlockall can leave it out.
	tk_syscall(SYS_madvise, larger, TK_WALK_ROOM_BYTES(capacity), MADV_DONTDUMP);
	bool for_samples = room == &thread->labels.for_samples;
	// The first buffers for samples are part of the thread's state, and are not unmapped.
	if (before > (for_samples ? TK_FIRST_ROOM_FRAMES : 0))
		tk_memory_unmap(*room, TK_WALK_ROOM_BYTES(before));
	larger->capacity = capacity;
	*room = larger;
	if (for_samples)
		thread->depth = 0;
	return true;
}

// With `for_labels`, it notes the stack pointers, and leaves space for the labels.
TK_SIGSAFE static uint32_t walk(struct tk_agent_thread *thread, struct tk_walk_room **room,
				const ucontext_t *context, bool for_labels, bool *whole)
{
	for (;;) {
		uint32_t most = (*room)->capacity - (for_labels ? MOST_LABELS : 0);
		uint32_t depth = tk_stack_walk(thread, context, tk_room_stack(*room, false),
					       for_labels ? (*room)->words : NULL, most, whole);
		if (TK_LIKELY(*whole || depth < most) || (*room)->capacity == TK_MAX_DEPTH ||
		    !tk_room_grow(thread, room))
			return depth;
	}
}

TK_SIGSAFE const uint64_t *tk_labels_walk_bare(struct tk_agent_thread *thread,
					       const ucontext_t *context, uint32_t *depth,
					       bool *whole)
{
	*depth = walk(thread, &thread->labels.for_samples, context, false, whole);
	return tk_room_stack(thread->labels.for_samples, false);
}

TK_SIGSAFE const uint64_t *tk_labels_walk(struct tk_agent_thread *thread, const ucontext_t *context,
					  uint32_t *depth, bool *whole)
{
	if (TK_LIKELY(!tk_has_labels(thread)))
		return tk_labels_walk_bare(thread, context, depth, whole);
	uint32_t frames = walk(thread, &thread->labels.for_samples, context, true, whole);
	struct tk_walk_room *room = thread->labels.for_samples;
	uint64_t *frame_keys = tk_room_stack(room, false);
	*depth = merge(thread, room, room->words, frame_keys, frames, *whole);
	return *depth == LOST ? NULL : frame_keys;
}

void tk_labels_prepare_for_markers(struct tk_agent_thread *thread)
{
	if (!thread->labels.for_markers && !thread->labels.walking_here)
		tk_room_grow(thread, &thread->labels.for_markers);
}

const uint64_t *tk_labels_walk_from(struct tk_agent_thread *thread, const ucontext_t *context,
				    uintptr_t caller_sp, uint32_t *depth, bool *whole)
{
	// One of the program's own signal handlers may have interrupted a walk.
	if (atomic_exchange(&thread->labels.walking_here, true))
		return NULL;
	if (!thread->labels.for_markers && !tk_room_grow(thread, &thread->labels.for_markers)) {
		tk_labels_walk_done(thread);
		return NULL;
	}
	uint32_t all = walk(thread, &thread->labels.for_markers, context, true, whole);
	struct tk_walk_room *room = thread->labels.for_markers;
	uint32_t own = 0;
	while (own < all && room->words[own] < caller_sp)
		own++;
	uint64_t *frame_keys = tk_room_stack(room, false) + own;
	uint32_t merged = merge(thread, room, room->words + own, frame_keys, all - own, *whole);
	if (merged == LOST) {
		tk_labels_walk_done(thread);
		return NULL;
	}
	*depth = merged;
	return frame_keys;
}

void tk_labels_walk_done(struct tk_agent_thread *thread)
{
	thread->labels.walking_here = false;
}
