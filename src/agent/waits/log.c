// Finds room for records, and takes their stacks.
#include "agent/waits/log.h"

#include <string.h>

#include "agent/signals/work_stack.h"
#include "agent/stacks/labels.h"
#include "agent/stacks/stack.h"
#include "agent/system/clock.h"
#include "wire/calls.h"

enum {
	// A flood of wakes leaves this much of the ring for the turns of an event loop.
	SPARED_BYTES = TK_CALL_RING_BYTES / 4,
	// Walks may take one part in this many of a thread's time.
	WALK_SHARE = 200,
	// What it costs to get to the work stack and back.
	SWITCH_NS = 1000,
	// A walk that seems to take longer than this, and this much for each frame, was preempted.
	LONGEST_WALK_NS = 20 * 1000,
	LONGEST_FRAME_NS = 500,
};

struct growth {
	struct tk_ring_writer *writer;
	uint32_t bytes;
};

static void grow(void *argument)
{
	const struct growth *growth = argument;
	tk_ring_writer_grow(growth->writer, growth->bytes);
}

TK_INTERCEPT void *tk_log_reserve(struct tk_agent_thread *thread, uint16_t kind, size_t size)
{
	struct tk_ring_writer *writer = &thread->polls;
	uint32_t bytes = tk_record_size(size);
	uint64_t used = writer->ring->head - tk_ring_tail(writer->ring);
	bool fits = used + 2 * (uint64_t)bytes <= TK_CALL_RING_BYTES - SPARED_BYTES;
	if (fits && writer->mapped < writer->capacity) {
		struct growth growth = {writer,
					tk_ring_reach(writer->ring, writer->capacity, bytes)};
		if (TK_UNLIKELY(growth.bytes > writer->mapped))
			tk_on_work_stack(grow, &growth);
		fits = TK_MIN(growth.bytes, writer->capacity) <= writer->mapped;
	}
	if (TK_LIKELY(fits))
		return tk_ring_reserve(writer->ring, writer->data, writer->capacity, kind, bytes);
	thread->slot->wait.lost++;
	return NULL;
}

// With signals blocked, the buffers of the thread's samples are free to use.
struct tk_logged_stack tk_log_walk(struct tk_agent_thread *thread,
				   const struct tk_call_origin *origin)
{
	uint64_t start_ns = tk_now_ns();
	ucontext_t context;
	tk_context_of_frame(&origin->registers, &context);
	struct tk_logged_stack stack = {0};
	bool whole;
	stack.frame_keys = tk_labels_walk(thread, &context, &stack.depth, &whole);
	if (!stack.frame_keys)
		return (struct tk_logged_stack){0};
	if (tk_stack_cache_wants(thread, origin, stack.frame_keys, stack.depth, whole))
		stack.to_cache = origin;
	stack.leaf = origin->function ? tk_frame_key_of((uintptr_t)origin->function) : 0;
	stack.depth += stack.leaf != 0;
	stack.flags = whole ? 0 : TK_CALL_TRUNCATED;

	uint64_t most_ns = LONGEST_WALK_NS + (uint64_t)stack.depth * LONGEST_FRAME_NS;
	thread->waits.last_walk_ns = SWITCH_NS + TK_MIN(tk_now_ns() - start_ns, most_ns);
	tk_rate_charge(&thread->waits.walks, start_ns, WALK_SHARE * thread->waits.last_walk_ns);
	return stack;
}

void tk_log_copy_stack(struct tk_agent_thread *thread, const struct tk_logged_stack *stack,
		       struct tk_record *record, uint64_t *out)
{
	record->flags |= stack->flags;
	if (stack->to_cache)
		record->flags |= tk_stack_cache_add(thread, stack->to_cache);
	if (stack->leaf)
		*out++ = stack->leaf;
	if (stack->frame_keys)
		memcpy(out, stack->frame_keys, (stack->depth - (stack->leaf != 0)) * sizeof *out);
}
