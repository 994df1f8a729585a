// Maps memory for the agent, and counts it against the process's limits.
#include "agent/system/memory.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include "agent/system/confinement.h"
#include "wire/program.h"
#include "wire/shared.h"

enum {
	SMALLEST_RING_BYTES = 32 << 10,
	// Mapping far into a file takes as much address space for a moment, so it goes in steps.
	LONGEST_STEP_BYTES = 32 << 20,
	MOST_MAPPINGS = 16384,
	PAGE_COUNT_BITS = 24,
};

bool tk_memory_would_be_locked;
size_t tk_memory_granted[RLIM_NLIMITS];
_Atomic size_t tk_memory_bytes = TK_AGENT_BASE_BYTES;

// Each private mapping, as its first page's number above its count of pages. 0 is a free entry.
static _Atomic uint64_t mappings[MOST_MAPPINGS];

static uint64_t entry_for(const void *memory, size_t size)
{
	return (uintptr_t)memory / TK_PAGE_BYTES << PAGE_COUNT_BITS |
	       (size + TK_PAGE_BYTES - 1) / TK_PAGE_BYTES;
}

static _Atomic uint32_t mappings_end; // No entry from here on has been used.

static void list_mapping(uint64_t entry)
{
	for (uint32_t i = 0; i < MOST_MAPPINGS; i++) {
		if (mappings[i] ||
		    !atomic_compare_exchange_strong(&mappings[i], &(uint64_t){0}, entry))
			continue;
		for (uint32_t end = mappings_end;
		     end <= i && !atomic_compare_exchange_weak(&mappings_end, &end, i + 1);)
			continue;
		return;
	}
}

static void unlist_mapping(uint64_t entry)
{
	for (uint32_t i = 0; i < mappings_end; i++)
		if (mappings[i] == entry) {
			mappings[i] = 0;
			return;
		}
}

struct tk_address_range tk_memory_next(uintptr_t address)
{
	struct tk_address_range next = {UINTPTR_MAX, UINTPTR_MAX};
	for (uint32_t i = 0; i < mappings_end; i++) {
		uint64_t entry = mappings[i];
		uintptr_t start = (entry >> PAGE_COUNT_BITS) * TK_PAGE_BYTES;
		uintptr_t end = start + entry % (1 << PAGE_COUNT_BITS) * TK_PAGE_BYTES;
		if (end > address && start < next.start)
			next = (struct tk_address_range){start, end};
	}
	return next;
}

static bool fits(int resource, size_t total)
{
	struct rlimit limit = {RLIM_INFINITY};
	tk_syscall(SYS_prlimit64, 0, resource, NULL, &limit);
	return total <= limit.rlim_cur / TK_AGENT_SHARE_OF_LIMIT + tk_memory_granted[resource];
}

static bool take(size_t size)
{
	size_t total = atomic_fetch_add(&tk_memory_bytes, size) + size;
	if (fits(RLIMIT_AS, total) && fits(RLIMIT_DATA, total))
		return true;
	tk_memory_bytes -= size;
	return false;
}

void *tk_memory_map_at(uintptr_t wanted, size_t size)
{
	if (!take(size))
		return NULL;
	// After mlockall(MCL_FUTURE), a new mapping is made resident at once unless it is
	// PROT_NONE. MAP_STACK turns transparent huge pages off.
	bool locked = tk_memory_would_be_locked;
	long memory =
		tk_syscall(SYS_mmap, wanted, size, locked ? PROT_NONE : PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
	if (memory < 0) {
		tk_memory_bytes -= size;
		return NULL;
	}
	if (locked && (tk_syscall(SYS_munlock, memory, size) ||
		       tk_syscall(SYS_mprotect, memory, size, PROT_READ | PROT_WRITE))) {
		tk_memory_unmap((void *)memory, size);
		return NULL;
	}
	list_mapping(entry_for((void *)memory, size));
	return (void *)memory;
}

void tk_memory_unmap(void *memory, size_t size)
{
	unlist_mapping(entry_for(memory, size));
	if (!tk_syscall(SYS_munmap, memory, size))
		tk_memory_bytes -= size;
}

// Given no old size, mremap makes a second mapping of the same pages, and of those that follow.
static long map_from(long anchor, size_t distance, size_t size)
{
	long run = tk_syscall(SYS_mremap, anchor, 0, distance + size, MREMAP_MAYMOVE);
	if (run >= 0 && distance)
		tk_syscall(SYS_munmap, run, distance);
	return run < 0 ? run : run + (long)distance;
}

static long map_in_steps(long anchor, size_t distance, size_t size)
{
	for (bool is_own = false;; is_own = true, distance -= LONGEST_STEP_BYTES) {
		bool arrives = distance <= LONGEST_STEP_BYTES;
		long next = arrives ? map_from(anchor, distance, size)
				    : map_from(anchor, LONGEST_STEP_BYTES, TK_PAGE_BYTES);
		if (is_own)
			tk_syscall(SYS_munmap, anchor, TK_PAGE_BYTES);
		if (arrives || next < 0)
			return next;
		anchor = next;
	}
}

// Tests under qemu-user replace it.
__attribute__((noipa)) void *tk_memory_map_more(const void *anchor, size_t distance, size_t size,
						void *place)
{
	if (tk_call_is_forbidden(SYS_munmap) || !take(size))
		return NULL;
	long memory = map_in_steps((long)anchor, distance, size);
	if (memory >= 0 && !place)
		return (void *)memory;
	tk_memory_bytes -= size;
	if (memory < 0)
		return NULL;
	if (tk_syscall(SYS_mremap, memory, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, place) >= 0)
		return place;
	tk_syscall(SYS_munmap, memory, size);
	return NULL;
}

bool tk_ring_writer_grow(struct tk_ring_writer *writer, uint32_t bytes)
{
	uint32_t size = TK_MAX(writer->mapped, (uint32_t)SMALLEST_RING_BYTES);
	while (size < bytes && size < writer->capacity)
		size *= 2;
	if (size == writer->mapped)
		return true;
	uint8_t *data = tk_memory_map_more(writer->anchor, writer->distance, size, NULL);
	if (!data)
		return false;
	if (writer->is_apart)
		tk_memory_unmap(writer->data, writer->mapped);
	writer->data = data;
	writer->mapped = size;
	writer->is_apart = true;
	return true;
}

bool tk_ring_writer_follow(const struct tk_ring_writer *writer)
{
	return !writer->is_apart ||
	       tk_memory_map_more(writer->anchor, writer->distance, writer->mapped, writer->data);
}
