// The pool of thread states.
#include "agent/pool.h"

#include <sys/mman.h>

#include "agent/cpu.h"

struct thread_memory {
	struct tk_label_memory labels;
	uint64_t stacks[2][TK_MAX_DEPTH];
	_Alignas(TK_PAGE_BYTES) char signal_stack[TK_SIGNAL_STACK_BYTES];
	struct tk_agent_thread thread;
};
_Static_assert(offsetof(struct thread_memory, thread) ==
		       offsetof(struct thread_memory, signal_stack) + TK_SIGNAL_STACK_BYTES,
	       "a handler finds its thread at the end of its stack");

static struct tk_agent_thread *_Atomic threads[TK_MAX_SLOTS];
static _Atomic uint32_t thread_count;

// The top of a stack of free states, as its index plus one. The upper half counts changes, so that
// a state that was taken and given back in the meantime is not mistaken for no change.
static _Atomic uint64_t free_top;

static uint64_t next_top(uint64_t top, uint32_t index_plus_one)
{
	return ((top >> 32) + 1) << 32 | index_plus_one;
}

uint32_t tk_pool_size(void)
{
	return TK_MIN(atomic_load(&thread_count), (uint32_t)TK_MAX_SLOTS);
}

struct tk_agent_thread *tk_pool_at(uint32_t index)
{
	return threads[index];
}

void tk_pool_give(struct tk_agent_thread *thread)
{
	thread->tid = 0;
	thread->starting = false;
	thread->java_thread = 0;
	tk_labels_end(thread);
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
	uint32_t index = thread_count;
	do {
		if (index >= tk_session.slot_count)
			return NULL;
	} while (!atomic_compare_exchange_weak(&thread_count, &index, index + 1));

	// MAP_STACK also keeps huge pages away.
	long address = tk_syscall(SYS_mmap, 0, sizeof(struct thread_memory), PROT_READ | PROT_WRITE,
				  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
	if (address < 0)
		return NULL;
	tk_syscall(SYS_madvise, address, sizeof(struct thread_memory), MADV_NOHUGEPAGE);
	struct thread_memory *memory = (struct thread_memory *)address;
	memory->thread.index = index;
	memory->thread.timer = -1;
	memory->thread.stack = memory->stacks[0];
	memory->thread.spare_stack = memory->stacks[1];
	memory->thread.labels.memory = &memory->labels;
	threads[index] = &memory->thread;
	return &memory->thread;
}

bool tk_pool_renew(struct tk_agent_thread *thread)
{
	uint32_t index = thread->index;
	if (thread->slot_session == tk_session.number)
		return true;
	if (index >= tk_session.slot_count)
		return false;
	const struct tk_agent_thread *before = index ? threads[index - 1] : NULL;
	bool chained = before && before->slot_session == tk_session.number;
	struct tk_slot *slot =
		tk_session_map_slot(index, thread->slot, chained ? before->slot : NULL);
	if (!slot)
		return false;
	thread->slot = slot;
	thread->slot_session = tk_session.number;
	atomic_fetch_or(&tk_session.shared->slots_used[index / 64], UINT64_C(1) << index % 64);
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
	tk_session.shared->threads_missed++;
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
