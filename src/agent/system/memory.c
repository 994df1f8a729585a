// Maps memory for the agent, and counts it against the process's limits.
#include "agent/system/memory.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include "agent/system/cpu.h"
#include "wire/program.h"
#include "wire/shared.h"

enum {
	SMALLEST_RING_BYTES = 32 << 10,
	// Mapping far into a file takes as much address space for a moment, so it goes in steps.
	LONGEST_STEP_BYTES = 32 << 20,
};

bool tk_memory_would_be_locked;
static _Atomic size_t used = TK_AGENT_BASE_BYTES;

static bool fits(int resource, size_t total)
{
	struct rlimit limit = {RLIM_INFINITY};
	tk_syscall(SYS_prlimit64, 0, resource, NULL, &limit);
	return total <= limit.rlim_cur / TK_AGENT_SHARE_OF_LIMIT;
}

static bool take(size_t size)
{
	size_t total = atomic_fetch_add(&used, size) + size;
	if (fits(RLIMIT_AS, total) && fits(RLIMIT_DATA, total))
		return true;
	used -= size;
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
		used -= size;
		return NULL;
	}
	if (locked && (tk_syscall(SYS_munlock, memory, size) ||
		       tk_syscall(SYS_mprotect, memory, size, PROT_READ | PROT_WRITE))) {
		tk_memory_unmap((void *)memory, size);
		return NULL;
	}
	return (void *)memory;
}

void tk_memory_unmap(void *memory, size_t size)
{
	if (!tk_syscall(SYS_munmap, memory, size))
		used -= size;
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
	used -= size;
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
