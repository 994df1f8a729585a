// Writes sampled allocations to the thread's event ring.
#include "agent/heap/blocks.h"

#include <string.h>

#include "agent/heap/gaps.h"
#include "agent/session/events.h"
#include "agent/signals/work_stack.h"
#include "agent/stacks/labels.h"
#include "agent/stacks/stack.h"
#include "agent/system/clock.h"
#include "agent/threads/join.h"

// With an interval of 0, a thread waits this long for a recorder that reads nothing.
#define PATIENCE_NS UINT64_C(3000000000)
#define MOST_SAVED_NS UINT64_C(2000000000)

enum {
	// At the usual interval, a thread's budget is 10,000 samples a second: 2% of its time.
	MOST_SAMPLE_PRICE_NS = 100 * 1000,
	OVERDRAFT_STEP_NS = 2 * 1000 * 1000,
	NAP_NS = 200 * 1000,
	// Thinning doubles at most so many times.
	THINNING_STEPS = 24,
};

__thread uint64_t tk_bytes_to_sample __attribute__((tls_model("initial-exec")));
static __thread uint64_t random_state __attribute__((tls_model("initial-exec")));

static uint64_t *seeded_state(void)
{
	if (!random_state) {
		uint64_t place = (uintptr_t)&random_state ^ tk_session.image;
		random_state = tk_next_random(&place) ^ tk_now_ns();
	}
	return &random_state;
}

void tk_heap_reseed(void)
{
	random_state = tk_bytes_to_sample = 0;
}

bool tk_heap_samples(size_t size)
{
	if (!tk_heap_is_on() || tk_session.shared->stopped) {
		tk_bytes_to_sample = UINT64_MAX;
		return false;
	}
	uint32_t interval = (uint32_t)tk_session.settings.memory_interval;
	if (!interval)
		return true;
	if (!tk_bytes_to_sample)
		tk_bytes_to_sample = tk_draw_gap(seeded_state(), interval);
	if (tk_heap_skips(size))
		return false;
	tk_bytes_to_sample = tk_draw_gap(seeded_state(), interval);
	return true;
}

// A thread that can map no more has only the start of its ring.
static uint32_t ring_bytes(const struct tk_agent_thread *thread)
{
	const struct tk_ring_writer *ring = &thread->events;
	return ring->mapped && tk_call_is_forbidden(SYS_mremap) ? ring->mapped : ring->capacity;
}

// Such a ring cannot wrap, so what has been read is free again only once all has.
static uint64_t ring_used(const struct tk_agent_thread *thread)
{
	const struct tk_ring *ring = &thread->slot->events;
	uint64_t head = ring->head, unread = head - tk_ring_tail(ring);
	uint32_t capacity = thread->events.capacity;
	return unread && ring_bytes(thread) < capacity ? head % capacity : unread;
}

// Every call is to be recorded, so the thread goes no faster than the recorder reads.
static void wait_for_room(struct tk_agent_thread *thread)
{
	for (uint64_t start_ns = 0; ring_used(thread) > ring_bytes(thread) / 4 * 3;) {
		uint64_t tail = tk_ring_tail(&thread->slot->events) + 1, now_ns = tk_now_ns();
		start_ns = start_ns ? start_ns : now_ns;
		if (!now_ns || now_ns - start_ns > PATIENCE_NS)
			thread->heap.stuck_tail = tail;
		if (thread->heap.stuck_tail == tail || tk_session.shared->stopped)
			return;
		tk_syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = NAP_NS}, NULL);
	}
}

// A thread earns samples as time passes, and can save some up. Returns how far it has overdrawn.
static uint64_t overdraft_ns(struct tk_agent_thread *thread)
{
	uint64_t now_ns = tk_now_ns(), *paid_ns = &thread->heap.paid_until_ns;
	*paid_ns = TK_MAX(*paid_ns, now_ns - TK_MIN(now_ns, MOST_SAVED_NS));
	return *paid_ns - TK_MIN(*paid_ns, now_ns);
}

// Past its budget, or once its ring is half full, a thread samples as if the interval were longer
// and longer. So it stays fast, and loses nothing. Returns the n for which this sample's chance to
// be kept is 1 in n.
static uint32_t thinning_for(struct tk_agent_thread *thread, const struct tk_allocation *allocation)
{
	uint64_t used = ring_used(thread), half = ring_bytes(thread) / 2;
	uint64_t steps = used > half ? 1 + (used - half) * THINNING_STEPS / half : 0;
	steps = TK_MAX(steps, overdraft_ns(thread) / OVERDRAFT_STEP_NS);
	uint64_t longer = allocation->interval << TK_MIN(steps, (uint64_t)THINNING_STEPS);
	return (uint32_t)TK_MAX(longer / TK_MAX(allocation->size, allocation->interval),
				UINT64_C(1));
}

// Returns the sample's thinning, or 0 if it is dropped.
static uint32_t admit(struct tk_agent_thread *thread, const struct tk_allocation *allocation)
{
	if (!allocation->interval) {
		wait_for_room(thread);
		return 1;
	}
	uint32_t thinning = thinning_for(thread, allocation);
	if (thinning > 1 && tk_next_random(seeded_state()) % thinning)
		return 0;
	// A nanosecond for each byte, so that a short interval gets a larger budget.
	thread->heap.paid_until_ns += TK_MIN(allocation->interval, (uint64_t)MOST_SAMPLE_PRICE_NS);
	return thinning;
}

struct sample {
	struct tk_agent_thread *thread;
	const struct tk_allocation *allocation;
	const ucontext_t *context;
	uint32_t cell;
	uint32_t thinning;
	bool is_sent;
};

// `frame_keys` has the innermost frame first.
static bool write_record(const struct sample *sample, const uint64_t *frame_keys, uint32_t depth,
			 bool whole)
{
	const struct tk_allocation *allocation = sample->allocation;
	struct tk_agent_thread *thread = sample->thread;
	struct tk_thread_heap *last = &thread->heap;
	uint32_t kept = 0;
	uint32_t shortest = last->session == tk_session.number ? TK_MIN(depth, last->depth) : 0;
	while (kept < shortest && frame_keys[depth - 1 - kept] == last->frame_keys[kept])
		kept++;
	uint32_t count = depth - kept;
	size_t type_bytes = allocation->type ? strnlen(allocation->type, TK_MOST_TYPE_BYTES) : 0;
	struct tk_allocation_record *record;
	size_t size = sizeof *record + count * sizeof *frame_keys + type_bytes + (type_bytes > 0);
	// A failed attempt would count as a lost marker.
	if (thread->writing_event || ring_used(thread) + 2 * size + 16 > ring_bytes(thread) ||
	    !(record = tk_event_begin(thread, TK_RECORD_ALLOCATION, size)))
		return false;

	record->record.flags = (uint16_t)(allocation->heap << TK_ALLOCATION_HEAP_SHIFT |
					  (whole ? 0 : TK_ALLOCATION_TRUNCATED) |
					  (type_bytes ? TK_ALLOCATION_HAS_TYPE : 0));
	record->time_ns = tk_now_ns();
	record->size = allocation->size;
	record->cell = sample->cell;
	record->interval = (uint32_t)allocation->interval;
	record->thinning = sample->thinning;
	record->kept = (uint16_t)kept;
	record->count = (uint16_t)count;
	for (uint32_t i = 0; i < count; i++)
		record->frame_keys[i] = frame_keys[count - 1 - i];
	if (type_bytes)
		*(char *)mempcpy(record->frame_keys + count, allocation->type, type_bytes) = 0;

	last->session = tk_session.number;
	last->depth = TK_MIN(depth, (uint32_t)TK_MOST_KEPT_FRAMES);
	for (uint32_t i = kept; i < last->depth; i++)
		last->frame_keys[i] = frame_keys[depth - 1 - i];
	tk_event_end(thread, &record->record);
	return true;
}

// If the stack cannot be walked, the bytes still count.
static void walk_and_write(void *argument)
{
	struct sample *sample = argument;
	bool whole;
	uint32_t depth;
	const uint64_t *frame_keys = tk_labels_walk_from(
		sample->thread, sample->context, sample->allocation->caller_sp, &depth, &whole);
	sample->is_sent =
		write_record(sample, frame_keys, frame_keys ? depth : 0, frame_keys && whole);
	if (frame_keys)
		tk_labels_walk_done(sample->thread);
}

// malloc may be called on a stack of any size, so the walk runs on the agent's. That takes system
// calls, which an agent that has withdrawn may not make.
__attribute__((noinline)) static void send_from_here(struct sample *sample)
{
	ucontext_t context;
	tk_context_here(&context);
	sample->context = &context;
	if (!tk_on_work_stack(walk_and_write, sample)) {
		if (tk_stack_has_room(sample->thread))
			walk_and_write(sample);
		else
			sample->is_sent = write_record(sample, NULL, 0, false);
	}
	sample->context = NULL;
}

// Unless `address` is 0, the block is entered in the table under it.
static uint32_t record_block(const struct tk_allocation *allocation, uintptr_t address)
{
	if (!tk_heap_is_on() || tk_session.shared->stopped)
		return 0;
	struct sample sample = {allocation->context ? tk_thread_of_caller() : tk_calling_thread(),
				allocation, allocation->context};
	if (sample.thread && sample.thread->armed) {
		if (!(sample.thinning = admit(sample.thread, allocation)))
			return 0;
		sample.cell = tk_cell_take();
	}
	if (sample.cell && (!address || tk_table_put(allocation->heap, address, sample.cell))) {
		if (sample.context)
			walk_and_write(&sample);
		else
			send_from_here(&sample);
	}
	if (sample.is_sent)
		return sample.cell;
	if (sample.cell) {
		tk_table_take(allocation->heap, address);
		tk_cell_give_back(sample.cell);
	}
	tk_session.shared->heap.lost[allocation->heap]++;
	return 0;
}

uint32_t tk_heap_record(const struct tk_allocation *allocation)
{
	return record_block(allocation, 0);
}

void tk_heap_end_block(uint32_t cell)
{
	if (cell && tk_heap_is_on())
		tk_cell_send(cell, tk_now_ns());
}

void tk_heap_remove(uint32_t heap, uintptr_t address)
{
	if (tk_heap_is_on())
		tk_heap_end_block(tk_table_take(heap, address));
}

void tk_heap_add(uint32_t heap, uintptr_t address, size_t size, uintptr_t caller_sp)
{
	// A block that is still listed at this address was freed in a way that no hook sees.
	if (tk_may_be_sampled(address))
		tk_heap_remove(heap, address);
	record_block(&(struct tk_allocation){heap, size, tk_session.settings.memory_interval,
					     .caller_sp = caller_sp},
		     address);
}

uintptr_t tk_heap_resize(uint32_t heap, const struct tk_allocator_call *call, uintptr_t old,
			 size_t size, bool is_sampled)
{
	// Once the call has been made, another thread may be given the old address.
	uint32_t cell = tk_may_be_sampled(old) && tk_heap_is_on() ? tk_table_take(heap, old) : 0;
	uint64_t time_ns = cell ? tk_now_ns() : 0;
	const uintptr_t *args = call->args;
	uintptr_t block = call->function(args[0], args[1], args[2], args[3]);
	bool has_failed = !block && size;
	if (cell && tk_heap_is_on() && !(has_failed && tk_table_put(heap, old, cell)))
		tk_cell_send(cell, time_ns);
	if (block && is_sampled)
		tk_heap_add(heap, block, size, 0);
	return block;
}
