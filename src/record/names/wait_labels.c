// Copies a waiting thread's labels from its process, and places them among its frames.
#include "record/names/wait_labels.h"

#include "process/memory.h"
#include "wire/shared.h"

enum {
	FIRST_READ_BYTES = offsetof(struct tk_labels, items) + 4 * sizeof(struct tk_label),
};

static bool read_exactly(pid_t tid, uint64_t address, void *out, size_t size)
{
	return tk_remote_read(tid, address, out, size) == (ssize_t)size;
}

static bool copy_labels(pid_t tid, uint64_t address, struct tk_labels *out)
{
	if (!address || !read_exactly(tid, address, out, FIRST_READ_BYTES) ||
	    out->count > TK_MAX_LABELS)
		return false;
	size_t size = out->count * sizeof *out->items;
	return offsetof(struct tk_labels, items) + size <= FIRST_READ_BYTES ||
	       read_exactly(tid, address + offsetof(struct tk_labels, items), out->items, size);
}

// Recursion repeats one label many times.
static void copy_texts(pid_t tid, struct tk_labels *labels)
{
	for (struct tk_label *label = labels->items; label < labels->items + labels->count;
	     label++) {
		if (!label->fixed)
			continue;
		if (label > labels->items && label[-1].fixed == label->fixed)
			label->own = label[-1].own;
		else if (!read_exactly(tid, (uintptr_t)label->fixed, &label->own,
				       sizeof label->own))
			tk_label_text_set(&label->own, "(unknown label)", NULL, NULL);
	}
}

static void place(struct tk_wait_labels *labels, const struct tk_labels *copy,
		  const struct tk_slot *slot, const struct tk_remote_stack *stack)
{
	uint32_t depth = (uint32_t)TK_MIN(stack->frames.count, (size_t)TK_MAX_DEPTH);
	TK_AUTO(free) uint64_t *sps = TK_NEW(uint64_t, depth);
	for (uint32_t i = 0; i < depth; i++)
		sps[i] = stack->frames.items[i].sp;
	struct tk_label_frames frames = {sps, depth, stack->whole, slot->stack_low,
					 slot->stack_high};
	// On a coroutine's stack, only the walk tells how far it goes.
	if (sps[depth - 1] < frames.stack_low || sps[depth - 1] >= frames.stack_high) {
		uint64_t top = stack->frames.items[depth - 1].cfa;
		frames.stack_low = sps[0];
		frames.stack_high = top == UINT64_MAX ? 0 : top;
	}
	labels->count = tk_labels_place(copy, &frames, labels->placed, labels->count);
}

bool tk_wait_labels_read(struct tk_wait_labels *labels, const struct tk_recorded_thread *thread,
			 const struct tk_remote_thread *remote, const struct tk_remote_stack *stack)
{
	bool any = false;
	labels->count = 0;
	for (int owner = 0; thread->slot && stack->frames.count && owner < TK_LABEL_OWNERS;
	     owner++) {
		struct tk_labels *copy = &labels->copies[owner];
		uint64_t address = thread->slot->labels[owner];
		any |= address != 0;
		if (!copy_labels(thread->tid, address, copy) || !copy->count)
			continue;
		copy_texts(thread->tid, copy);
		place(labels, copy, thread->slot, stack);
	}
	struct tk_schedstat counts;
	return !any || !tk_remote_schedstat(remote, &counts) ||
	       counts.turns == stack->schedstat.turns;
}
