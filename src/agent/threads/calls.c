// Writes to a thread's ring of calls.
#include "agent/threads/calls.h"

#include <string.h>

#include "agent/stacks/labels.h"
#include "agent/stacks/stack.h"
#include "agent/stacks/stack_cache.h"
#include "agent/system/clock.h"
#include "agent/threads/join.h"
#include "base/hash.h"
#include "wire/calls.h"

enum {
	// A loop that spins without waiting is logged no more often than this.
	SPIN_NS = 200 * 1000,
	// A deeper stack is not walked again for a call from the same place.
	DEEP_FRAMES = 256,
};

void tk_calls_begin(struct tk_agent_thread *thread)
{
	thread->calls = (struct tk_thread_calls){.idle = thread->calls.idle};
	thread->waits = (struct tk_thread_waits){.last_end_ns = tk_now_ns()};
	tk_stack_cache_clear(thread);
	thread->descriptors.epoch++;
	thread->slot->wait.start_ns = 0;
	thread->slot->in_call = false;
	thread->slot->idle = thread->calls.idle;
}

static void *reserve(struct tk_agent_thread *thread, uint16_t kind, size_t size)
{
	struct tk_thread_calls *calls = &thread->calls;
	struct tk_call_edge *edge = tk_ring_write(&thread->polls, kind, (uint32_t)size);
	if (edge) {
		edge->record.flags =
			(calls->lost ? TK_CALL_AFTER_LOSS : 0) | (calls->idle ? TK_CALL_IDLE : 0);
		edge->time_ns = calls->time_ns = tk_now_ns();
	}
	calls->lost = !edge;
	return edge;
}

static bool write_edge(struct tk_agent_thread *thread, uint16_t kind)
{
	struct tk_call_edge *edge = reserve(thread, kind, sizeof *edge);
	if (edge)
		tk_ring_publish(&thread->slot->calls, &edge->record);
	return edge;
}

static struct tk_call_record *reserve_call(struct tk_agent_thread *thread,
					   const struct tk_poll_call *call, uint32_t depth)
{
	struct tk_call_record *record =
		reserve(thread, TK_CALL_ENTER, sizeof *record + depth * sizeof *record->frame_keys);
	if (record) {
		record->sp = call->sp;
		record->object = call->object;
	}
	return record;
}

static bool publish_call(struct tk_agent_thread *thread, struct tk_call_record *record,
			 uint16_t flags)
{
	if (record) {
		record->edge.record.flags |= flags;
		tk_ring_publish(&thread->slot->calls, &record->edge.record);
	}
	return record;
}

struct walk {
	struct tk_agent_thread *thread;
	const struct tk_poll_call *call;
	struct tk_call_origin origin;
	bool written;
};

static void walk_and_write(void *argument)
{
	struct walk *walk = argument;
	struct tk_agent_thread *thread = walk->thread;
	const struct tk_poll_call *call = walk->call;
	const struct tk_call_origin *origin = &walk->origin;
	struct tk_thread_calls *calls = &thread->calls;
	ucontext_t context;
	tk_context_of_frame(&origin->registers, &context);
	bool whole;
	const uint64_t *frame_keys =
		tk_labels_walk_from(thread, &context, call->sp, &calls->depth, &whole);
	if (!frame_keys)
		return;
	uint64_t hash = tk_hash_add(tk_hash_add(call->sp, call->object), (uintptr_t)call->function);
	for (uint32_t i = 0; i < calls->depth; i++)
		hash = tk_hash_add(hash, frame_keys[i]);
	bool caches = tk_stack_cache_wants(thread, origin, frame_keys, calls->depth, whole),
	     written = false;
	struct tk_call_record *record;
	if (hash == calls->hash && !caches) {
		written = write_edge(thread, TK_CALL_ENTER_AGAIN);
	} else if ((record = reserve_call(thread, call, 1 + calls->depth))) {
		record->frame_keys[0] = tk_frame_key_of((uintptr_t)call->function);
		memcpy(record->frame_keys + 1, frame_keys, calls->depth * sizeof *frame_keys);
		written = publish_call(thread, record,
				       caches  ? tk_stack_cache_add(thread, origin)
				       : whole ? 0
					       : TK_CALL_TRUNCATED);
	}
	tk_labels_walk_done(thread);
	calls->hash = hash;
	walk->written = written;
}

static bool write_call(struct tk_agent_thread *thread, const struct tk_poll_call *call)
{
	struct tk_thread_calls *calls = &thread->calls;
	bool same_place = calls->hash && calls->sp == call->sp && calls->caller == call->caller;
	if (same_place && call->instant && tk_now_ns() - calls->time_ns < SPIN_NS)
		return false;
	calls->sp = call->sp;
	calls->caller = call->caller;
	if (same_place && calls->depth > DEEP_FRAMES)
		return write_edge(thread, TK_CALL_ENTER_AGAIN);
	struct walk walk = {thread, call, tk_origin_here(call->function)};
	uint16_t cached = tk_stack_cache_find(thread, &walk.origin);
	if (cached) {
		walk.written = publish_call(thread, reserve_call(thread, call, 0), cached);
		calls->depth = 0;
		calls->hash = 1; // No walk has this hash, so the next one is sent whole.
	} else {
		tk_stack_call_with_room(thread, walk_and_write, &walk);
	}
	if (!walk.written) {
		calls->lost = true;
		calls->hash = 0;
	}
	return walk.written;
}

struct tk_agent_thread *tk_calls_enter(const struct tk_poll_call *call)
{
	struct tk_agent_thread *thread = tk_calling_thread();
	// Calls from any other stack, such as a coroutine's, are left to polling.
	if (!thread || call->sp < thread->stack_low || call->sp >= thread->stack_high ||
	    !tk_calls_begin_writing(thread))
		return NULL;
	bool written = write_call(thread, call);
	atomic_store_explicit(&thread->slot->in_call, written, memory_order_relaxed);
	tk_calls_end_writing(thread);
	return written ? thread : NULL;
}

void tk_calls_leave(struct tk_agent_thread *thread)
{
	if (!tk_calls_begin_writing(thread))
		return;
	write_edge(thread, TK_CALL_LEAVE);
	atomic_store_explicit(&thread->slot->in_call, false, memory_order_relaxed);
	tk_calls_end_writing(thread);
}

void tk_calls_set_idle(struct tk_agent_thread *thread, bool idle)
{
	if (!thread || thread->calls.idle == idle)
		return;
	thread->calls.idle = idle;
	if (!tk_calls_begin_writing(thread))
		return;
	write_edge(thread, idle ? TK_CALL_IDLE_BEGIN : TK_CALL_IDLE_END);
	atomic_store_explicit(&thread->slot->idle, idle, memory_order_relaxed);
	tk_calls_end_writing(thread);
}
