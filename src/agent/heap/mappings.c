// A mapping counts from when it first becomes accessible, until the last of it is unmapped.
#include "agent/heap/mappings.h"

#include <sys/mman.h>

#include "agent/heap/blocks.h"
#include "agent/heap/ranges.h"
#include "agent/session/modules.h"
#include "agent/stacks/stack.h"
#include "agent/system/clock.h"
#include "agent/system/symbols.h"
#include "agent/threads/library.h"

#ifndef MREMAP_DONTUNMAP
#define MREMAP_DONTUNMAP 4
#endif

enum {
	// Enough to get out of an allocator's own mmap.
	CALLER_FRAMES = 8,
};

_Atomic uint64_t tk_mapping_serial;
__thread bool tk_maps_for_allocator __attribute__((tls_model("initial-exec")));

static _Atomic bool locked; // Guards the ranges. No system call of the program's is made under it.
static const struct tk_module *libc, *loader, *allocator;
// tcmalloc replaces these, so the program's own calls pass through it.
static struct tk_symbol_range wrappers[3];

void tk_mappings_begin(void)
{
	locked = false;
	tk_mapping_serial = 0;
	tk_ranges_clear();
	if (libc)
		return;
	libc = tk_module_find(tk_symbol_first("gnu_get_libc_version").start);
	loader = tk_module_find(tk_symbol_first("_dl_allocate_tls").start);
	allocator = tk_module_find(tk_symbol_first("malloc").start);
	// The blocks of such an allocator are not seen, so its mappings are all there is to show.
	if (allocator && allocator->kind == TK_MODULE_PROGRAM)
		allocator = NULL;
	wrappers[0] = tk_symbol_first("mmap");
	wrappers[1] = tk_symbol_first("mmap64");
	wrappers[2] = tk_symbol_first("mremap");
}

static void lock(void)
{
	while (atomic_exchange(&locked, true))
		tk_syscall(SYS_sched_yield);
}

static void unlock(void)
{
	locked = false;
}

static bool is_in_wrapper(uint64_t frame_key)
{
	uintptr_t address = frame_key - allocator->unwind.key_offset;
	for (size_t i = 0; i < TK_COUNT(wrappers); i++)
		if (address >= wrappers[i].start && address < wrappers[i].end)
			return true;
	return false;
}

// Whether the program asked for the call. If so, `caller_sp` is above the function that it called.
static bool is_programs(const ucontext_t *context, uintptr_t *caller_sp)
{
	struct tk_agent_thread *thread = tk_thread_of_caller();
	if (!thread || (thread->has_own_tls && tk_maps_for_allocator))
		return false;
	uint64_t frame_keys[CALLER_FRAMES], sps[CALLER_FRAMES];
	uint32_t depth =
		tk_stack_walk(thread, context, frame_keys, sps, CALLER_FRAMES, &(bool){false});
	uint32_t caller = depth && tk_module_of_frame_key(frame_keys[0]) == libc, first = caller;
	while (allocator && allocator != libc && caller < depth &&
	       tk_module_of_frame_key(frame_keys[caller]) == allocator)
		caller++;
	if (caller == depth || (caller > first && !is_in_wrapper(frame_keys[caller - 1])))
		return false;
	const struct tk_module *module = tk_module_of_frame_key(frame_keys[caller]);
	*caller_sp = sps[caller];
	const struct tk_link *link = tk_library;
	bool is_libtokay = link && module == tk_module_find((uintptr_t)link->own_thread);
	return !module || (module != libc && module != loader && !is_libtokay);
}

static void note_gap(void)
{
	tk_session.shared->heap.gaps |= TK_GAP_MAPPINGS;
}

static void shrink(uint32_t cell, uint64_t bytes)
{
	struct tk_heap_cell *block = tk_cell_at(cell);
	if (!block)
		return;
	block->bytes_left -= TK_MIN(bytes, block->bytes_left);
	if (!block->bytes_left) {
		tk_heap_end_block(cell);
		return;
	}
	uint32_t notice = tk_cell_take();
	if (!notice) {
		note_gap();
		return;
	}
	tk_cell_at(notice)->shrinks = cell;
	tk_cell_at(notice)->bytes_left = block->bytes_left;
	tk_cell_send(notice, tk_now_ns());
}

// Takes the addresses out of the ranges up to that serial. Returns the last one that it cut, or an
// empty one.
static struct tk_heap_range unmap(uintptr_t start, uintptr_t end, uint64_t serial)
{
	struct tk_heap_range range, last = {0};
	lock();
	for (; start < end && tk_ranges_next(start, &range) && range.start < end;
	     start = range.end) {
		if (range.serial > serial)
			continue;
		uintptr_t from = TK_MAX(start, range.start), to = TK_MIN(end, range.end);
		uintptr_t removed_to = tk_ranges_remove(from, to);
		if (removed_to != to)
			note_gap();
		shrink(range.cell, removed_to - from);
		last = range;
	}
	unlock();
	return last;
}

static void map(const struct tk_syscall *call, uintptr_t start, uintptr_t end, bool is_reserved)
{
	ucontext_t context;
	tk_context_of_syscall(call, &context);
	struct tk_allocation allocation = {TK_HEAP_MMAP, end - start,
					   tk_session.settings.memory_interval,
					   .context = &context};
	if (!is_programs(&context, &allocation.caller_sp))
		return;
	struct tk_heap_range range = {start, end, .is_reserved = is_reserved};
	// The choice of samples is kept in thread-local storage.
	if (!is_reserved && !tk_thread_of_caller()->has_own_tls)
		note_gap();
	else if (!is_reserved && tk_heap_samples(allocation.size))
		range.cell = tk_heap_record(&allocation);
	if (range.cell)
		tk_cell_at(range.cell)->bytes_left = allocation.size;

	lock();
	struct tk_heap_range other;
	range.serial = ++tk_mapping_serial;
	// Another thread has mapped over it meanwhile.
	bool is_replaced = tk_ranges_next(start, &other) && other.start < end;
	bool is_added = !is_replaced && tk_ranges_add(range);
	unlock();
	if (!is_added)
		tk_heap_end_block(range.cell);
	if (!is_added && !is_replaced)
		note_gap();
}

static void make_accessible(const struct tk_syscall *call, uintptr_t start, uintptr_t end)
{
	for (struct tk_heap_range range; start < end; start = range.end) {
		lock();
		bool overlaps = tk_ranges_next(start, &range) && range.start < end;
		unlock();
		if (!overlaps)
			return;
		uintptr_t from = TK_MAX(start, range.start), to = TK_MIN(end, range.end);
		if (range.is_reserved && unmap(from, to, range.serial).end)
			map(call, from, to, false);
	}
}

static uintptr_t end_of(uintptr_t start, long size)
{
	return (start + (uintptr_t)size + TK_PAGE_BYTES - 1) & -(uintptr_t)TK_PAGE_BYTES;
}

// Like realloc, it is a free and an allocation.
static void remap(const struct tk_mapping_change *change)
{
	const long *args = change->call->args;
	uintptr_t old = (uintptr_t)args[0], start = (uintptr_t)change->call->number;
	uintptr_t end = end_of(start, args[2]);
	// Another thread may have been given the old addresses since.
	struct tk_heap_range was = args[3] & MREMAP_DONTUNMAP
					   ? (struct tk_heap_range){0}
					   : unmap(old, end_of(old, args[1]), change->serial);
	unmap(start, end, UINT64_MAX);
	if (was.end)
		map(change->call, start, end, was.is_reserved);
}

void tk_mappings_note(void *argument)
{
	const struct tk_mapping_change *change = argument;
	const long *args = change->call->args;
	uintptr_t start = (uintptr_t)(change->number == SYS_mmap ? change->call->number : args[0]);
	uintptr_t end = end_of(start, args[1]);
	switch (change->number) {
	case SYS_mremap:
		remap(change);
		break;
	case SYS_munmap:
		unmap(start, end, UINT64_MAX);
		break;
	case SYS_mmap:
		unmap(start, end, UINT64_MAX);
		if (args[3] & MAP_ANONYMOUS)
			map(change->call, start, end, args[2] == PROT_NONE);
		break;
	default:
		make_accessible(change->call, start, end);
	}
}
