// The pool of thread states.
#include "agent/session/pool.h"

#include <sys/mman.h>

#include "agent/system/confinement.h"

enum {
	// A slot's header, and the start of its ring of samples.
	SLOT_START_BYTES = TK_PAGE_BYTES + (32 << 10),
};

struct thread_memory {
	_Alignas(struct tk_walk_room) char first_room[TK_WALK_ROOM_BYTES(TK_FIRST_ROOM_FRAMES)];
	_Alignas(TK_PAGE_BYTES) char signal_stack[TK_SIGNAL_STACK_BYTES];
	struct tk_agent_thread thread;
};
_Static_assert(offsetof(struct thread_memory, thread) ==
		       offsetof(struct thread_memory, signal_stack) + TK_SIGNAL_STACK_BYTES,
	       "a handler finds its thread at the end of its stack");

static struct tk_agent_thread *_Atomic threads[TK_MAX_THREADS];
static _Atomic uint32_t thread_count;

// The top of a stack of free states, as its index plus one. The upper half counts changes, so that
// a state that was taken and given back in the meantime is not mistaken for no change.
static _Atomic uint64_t free_top;

TK_INLINE uint64_t next_top(uint64_t top, uint32_t index_plus_one)
{
	return ((top >> 32) + 1) << 32 | index_plus_one;
}

uint32_t tk_pool_size(void)
{
	return TK_MIN(atomic_load(&thread_count), (uint32_t)TK_MAX_THREADS);
}

struct tk_agent_thread *tk_pool_at(uint32_t index)
{
	return threads[index];
}

TK_INTERCEPT void tk_pool_give(struct tk_agent_thread *thread)
{
	thread->tid = 0;
	thread->starting = thread->blocks_all = false;
	// Volatile, so that the compiler calls no memset.
	volatile uint64_t *words = (volatile uint64_t *)&thread->runtimes;
	for (size_t i = 0; i < sizeof thread->runtimes / sizeof *words; i++)
		words[i] = 0;
	thread->prepared = NULL;
	thread->mask.blocked = thread->mask_outside_handler.blocked = 0;
	for (int owner = 0; owner < TK_LABEL_OWNERS; owner++)
		thread->labels.of[owner] = NULL;
	uint64_t top = free_top;
	do
		thread->next_free = (uint32_t)top;
	while (!atomic_compare_exchange_weak(&free_top, &top, next_top(top, thread->index + 1)));
}

static struct tk_agent_thread *pop_free(void)
{
	for (uint64_t top = free_top; (uint32_t)top;) {
		struct tk_agent_thread *thread = threads[(uint32_t)top - 1];
		if (atomic_compare_exchange_weak(&free_top, &top, next_top(top, thread->next_free)))
			return thread;
	}
	return NULL;
}

static struct tk_agent_thread *make_thread(void)
{
	const uint32_t most = TK_MIN(tk_session.slot_count, (uint32_t)TK_MAX_THREADS);
	struct thread_memory *memory = thread_count < most ? tk_memory_map(sizeof *memory) : NULL;
	if (!memory)
		return NULL;
	uint32_t index = thread_count++;
	if (index >= most) {
		tk_memory_unmap(memory, sizeof *memory);
		return NULL;
	}
	tk_syscall(SYS_madvise, memory, sizeof *memory, MADV_DONTDUMP);
	tk_syscall(SYS_madvise, memory, sizeof *memory, MADV_NOHUGEPAGE);
	memory->thread.index = index;
	memory->thread.timer = -1;
	memory->thread.labels.for_samples = (struct tk_walk_room *)memory->first_room;
	memory->thread.labels.for_samples->capacity = TK_FIRST_ROOM_FRAMES;
	threads[index] = &memory->thread;
	return &memory->thread;
}

// The nearer the page from which it is mapped, the less address space that takes.
void *tk_pool_map_slots(uint32_t index, size_t size, void *place)
{
	uint32_t from = index;
	while (from && !(threads[from - 1] && threads[from - 1]->slot_session == tk_session.number))
		from--;
	return tk_memory_map_more(from ? threads[from - 1]->slot : tk_session.first_slot,
				  (from ? index - from + 1 : index) * sizeof(struct tk_slot), size,
				  place);
}

#define WRITER(slot, ring, data)                                                \
	((struct tk_ring_writer){&(slot)->ring, .capacity = sizeof(slot)->data, \
				 .anchor = (uint8_t *)(slot),                   \
				 .distance = offsetof(struct tk_slot, data)})

bool tk_pool_renew(struct tk_agent_thread *thread)
{
	uint32_t index = thread->index;
	if (thread->slot_session == tk_session.number)
		return true;
	struct tk_slot *slot = index < tk_session.slot_count
				       ? tk_pool_map_slots(index, SLOT_START_BYTES, thread->slot)
				       : NULL;
	if (!slot)
		return false;
	if (!thread->slot) {
		thread->samples = WRITER(slot, samples, sample_data);
		thread->samples.data = slot->sample_data;
		thread->samples.mapped = SLOT_START_BYTES - offsetof(struct tk_slot, sample_data);
		thread->events = WRITER(slot, events, event_data);
		thread->polls = WRITER(slot, calls, call_data);
		thread->slot = slot;
	}
	if (!tk_ring_writer_follow(&thread->samples) || !tk_ring_writer_follow(&thread->events) ||
	    !tk_ring_writer_follow(&thread->polls))
		return false;
	thread->slot_session = tk_session.number;
	atomic_fetch_or(&tk_session.shared->slots_used[index / 64], UINT64_C(1) << index % 64);
	tk_session.shared->slot_changes++;
	return true;
}

bool tk_pool_reserve_slots(uint32_t count, uint32_t *first)
{
	*first = thread_count;
	do
		if (*first + count >= TK_MIN(tk_session.slot_count, (uint32_t)TK_MAX_THREADS))
			return false;
	while (!atomic_compare_exchange_weak(&thread_count, first, *first + count));
	return true;
}

struct tk_agent_thread *tk_pool_take(void)
{
	struct tk_agent_thread *thread = pop_free();
	if (!thread)
		thread = make_thread();
	if (thread && tk_pool_renew(thread))
		return thread;
	if (thread)
		tk_pool_give(thread);
	return NULL;
}

void tk_pool_reset(const struct tk_agent_thread *kept)
{
	free_top = 0;
	for (uint32_t index = tk_pool_size(); index--;) {
		struct tk_agent_thread *thread = threads[index];
		if (!thread)
			continue;
		thread->armed = thread->locked = thread->writing_event = false;
		thread->timer = -1;
		if (thread != kept)
			tk_pool_give(thread);
	}
}
