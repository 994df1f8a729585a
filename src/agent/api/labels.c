// Joins a thread's labels to its stacks.
#include "agent/api/labels.h"

#include <string.h>

#include "agent/coroutines.h"
#include "agent/cpu.h"
#include "agent/events.h"
#include "agent/join.h"
#include "agent/modules.h"
#include "agent/stack.h"
#include "base/hash.h"
#include "wire/annotations.h"

enum {
	MOST_FRAMES = TK_MAX_DEPTH - TK_LABEL_OWNERS * TK_MAX_LABELS,
};

void tk_labels_bind(struct tk_agent_thread *thread, int owner, struct tk_labels *labels)
{
	thread->labels.of[owner] = labels;
	if (thread->armed && tk_recording())
		thread->slot->labels[owner] = (uintptr_t)labels;
}

void tk_labels_begin(struct tk_agent_thread *thread)
{
	struct tk_thread_labels *labels = &thread->labels;
	if (labels->has_sent) {
		memset(labels->memory->for_samples.sent, 0,
		       sizeof labels->memory->for_samples.sent);
		memset(labels->memory->for_markers.sent, 0,
		       sizeof labels->memory->for_markers.sent);
	}
	labels->has_sent = false;
	labels->walking_here = false;
	for (int owner = 0; owner < TK_LABEL_OWNERS; owner++)
		thread->slot->labels[owner] = (uintptr_t)labels->of[owner];
	thread->slot->stack_low = thread->stack_low;
	thread->slot->stack_high = thread->stack_high;
}

void tk_labels_end(struct tk_agent_thread *thread)
{
	for (int owner = 0; owner < TK_LABEL_OWNERS; owner++)
		thread->labels.of[owner] = NULL;
}

void tk_label_push(const char *name, const char *category, const char *text, uint64_t place)
{
	struct tk_agent_thread *thread = tk_calling_thread();
	if (!thread)
		return;
	struct tk_labels *labels = &thread->labels.memory->of_runtime;
	if (!thread->labels.of[TK_LABELS_OF_RUNTIME]) {
		labels->count = labels->skipped = labels->overflowed = 0;
		tk_labels_bind(thread, TK_LABELS_OF_RUNTIME, labels);
	}
	tk_labels_push(labels, place, 0, name, category, text);
}

void tk_label_pop(uint64_t place)
{
	struct tk_agent_thread *thread = tk_calling_thread();
	if (thread && thread->labels.of[TK_LABELS_OF_RUNTIME])
		tk_labels_pop(thread->labels.of[TK_LABELS_OF_RUNTIME], place);
}

TK_INLINE bool has_labels(const struct tk_agent_thread *thread)
{
	bool any = false;
	for (int owner = 0; owner < TK_LABEL_OWNERS; owner++) {
		const struct tk_labels *labels = thread->labels.of[owner];
		any |= labels && labels->count;
	}
	return any;
}

// Tells the recorder the label's text, unless it has been told lately. 0 if the ring is full.
TK_SIGSAFE static uint64_t code_of(struct tk_agent_thread *thread, struct tk_label_room *room,
				   const struct tk_label *label)
{
	const struct tk_label_text *text = label->fixed ? label->fixed : &label->own;
	// A label may outlive the library that pushed it.
	const struct tk_unwind_module *module =
		label->site && !tk_modules_are_unloading() ? tk_module_at(label->site - 1) : NULL;
	uint64_t site = module ? label->site - 1 + module->code_offset : 0;
	uint64_t code = TK_CODE_LABEL | tk_hash_add(tk_label_text_hash(text), site);
	uint32_t epoch = tk_session.shared->label_epoch;
	if (room->epoch != epoch)
		memset(room->sent, 0, sizeof room->sent);
	room->epoch = epoch;
	uint64_t *sent = &room->sent[code % TK_COUNT(room->sent)];
	if (*sent == code)
		return code;

	struct tk_slot *slot = thread->slot;
	bool for_sample = room == &thread->labels.memory->for_samples;
	struct tk_label_record *record =
		for_sample ? tk_ring_reserve(&slot->samples, slot->sample_data,
					     TK_SAMPLE_RING_BYTES, TK_RECORD_LABEL, sizeof *record)
			   : tk_event_begin(thread, TK_RECORD_LABEL, sizeof *record);
	if (!record)
		return 0;
	record->code = code;
	record->site = site;
	memcpy(record->text, text->bytes, sizeof record->text);
	if (for_sample)
		tk_ring_publish(&slot->samples, &record->record);
	else
		tk_event_end(thread, &record->record);
	thread->labels.has_sent = true;
	return *sent = code;
}

// Returns the new depth, or TK_LABELS_LOST.
TK_SIGSAFE static uint32_t merge(struct tk_agent_thread *thread, struct tk_label_room *room,
				 const uint64_t *sps, uint64_t *codes, uint32_t depth, bool whole)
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
			codes[--to] = codes[--from];
		if (!(codes[--to] = code_of(thread, room, room->placed[i].label)))
			return TK_LABELS_LOST;
	}
	return depth + count;
}

TK_SIGSAFE uint32_t tk_labels_walk(struct tk_agent_thread *thread, const ucontext_t *context,
				   uint64_t *codes, bool *whole)
{
	if (TK_LIKELY(!has_labels(thread)))
		return tk_stack_walk(thread, context, codes, NULL, TK_MAX_DEPTH, whole);
	struct tk_label_room *room = &thread->labels.memory->for_samples;
	uint32_t depth = tk_stack_walk(thread, context, codes, room->sps, MOST_FRAMES, whole);
	return merge(thread, room, room->sps, codes, depth, *whole);
}

const uint64_t *tk_labels_walk_here(struct tk_agent_thread *thread, uintptr_t caller_sp,
				    uint32_t *depth, bool *whole)
{
	// One of the program's own signal handlers may have interrupted a walk.
	if (atomic_exchange(&thread->labels.walking_here, true))
		return NULL;
	struct tk_label_room *room = &thread->labels.memory->for_markers;
	uint64_t *codes = thread->labels.memory->marker_codes;
	ucontext_t context;
	tk_context_here(&context);
	uint32_t all = tk_stack_walk(thread, &context, codes, room->sps, MOST_FRAMES, whole);
	uint32_t own = 0;
	while (own < all && room->sps[own] < caller_sp)
		own++;
	uint32_t merged = merge(thread, room, room->sps + own, codes + own, all - own, *whole);
	if (merged == TK_LABELS_LOST) {
		tk_labels_walk_done(thread);
		return NULL;
	}
	*depth = merged;
	return codes + own;
}

void tk_labels_walk_done(struct tk_agent_thread *thread)
{
	thread->labels.walking_here = false;
}
