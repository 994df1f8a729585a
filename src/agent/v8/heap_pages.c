// Keeps the set of pages that V8 has mapped for reading, by hooks on its binary's calls to libc.
//
// Only that binary's mappings are added, and only it unmaps them. A page that the hooks miss is
// never read directly.
#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

#include "agent/system/confinement.h"
#include "agent/system/memory.h"
#include "agent/system/redirect.h"
#include "agent/v8/v8.h"
#include "runtimes/v8/pages.h"

static void *map(void *address, size_t size, int protection, int flags, int fd, off_t offset);
static int protect(void *address, size_t size, int protection);
static int unmap(void *address, size_t size);
static void *remap(void *address, size_t size, size_t new_size, int flags, ...);

enum {
	SPINS = 4000,
};

enum {
	MMAP,
	MMAP64,
	MPROTECT,
	MUNMAP,
	MREMAP,
};

static struct tk_hook hooks[] = {
	[MMAP] = {"mmap", map},
	[MMAP64] = {"mmap64", map},
	[MPROTECT] = {"mprotect", protect},
	[MUNMAP] = {"munmap", unmap},
	[MREMAP] = {"mremap", remap},
};

#define REAL(index, function) ((__typeof__(&(function)))hooks[index].real)

static struct tk_v8_pages *set;

// The other thread needs less time than the spins take, unless it has been preempted.
static void back_off(unsigned tries)
{
	if (tries >= SPINS)
		tk_syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 100000}, NULL);
}

static void lock(void)
{
	for (unsigned tries = 0; atomic_flag_test_and_set(&set->is_locked); tries++)
		back_off(tries);
}

// The bits of the chunk's pages from `first` up to `end`, which count from address 0.
static uint64_t bits_in(uint64_t key, uint64_t first, uint64_t end)
{
	uint64_t base = (key - 1) * 64;
	if (first >= base + 64 || end <= base)
		return 0;
	uint64_t from_first = UINT64_MAX << (TK_MAX(first, base) - base);
	return from_first & UINT64_MAX >> (base + 64 - TK_MIN(end, base + 64));
}

// The chunk's slot. If it has none, then NULL, or with `adds` a free one if there is any.
static struct tk_v8_chunk *find_slot(uint64_t key, bool adds)
{
	struct tk_v8_chunk *vacant = NULL;
	for (unsigned probe = 0; probe < TK_V8_CHUNK_PROBES; probe++) {
		struct tk_v8_chunk *slot = tk_v8_chunk_slot(set, key, probe);
		if (slot->key == key)
			return slot;
		if (adds && !vacant && !slot->pages)
			vacant = slot;
		if (!slot->key)
			break;
	}
	if (vacant)
		vacant->key = key;
	return vacant;
}

static void add(const void *address, size_t size)
{
	uint64_t first = (uintptr_t)address / TK_V8_PAGE_BYTES;
	uint64_t end = first + (size + TK_V8_PAGE_BYTES - 1) / TK_V8_PAGE_BYTES;
	lock();
	for (uint64_t key = first / 64 + 1; (key - 1) * 64 < end; key++) {
		struct tk_v8_chunk *slot = find_slot(key, true);
		if (!slot) {
			set->is_complete = false;
			break;
		}
		slot->pages |= bits_in(key, first, end);
	}
	atomic_flag_clear(&set->is_locked);
}

// When it returns, no handler is reading the range, and none will.
static void withdraw(const void *address, size_t size)
{
	uint64_t page = (uint64_t)getpagesize(), per_page = page / TK_V8_PAGE_BYTES;
	uint64_t first = (uintptr_t)address / TK_V8_PAGE_BYTES;
	uint64_t end = first + (size / page + (size % page != 0)) * per_page;
	uint64_t chunks = (end + 63) / 64 - first / 64;
	bool had_any = false;
	lock();
	for (uint64_t i = 0; i < TK_MIN(chunks, (uint64_t)TK_V8_CHUNK_SLOTS); i++) {
		struct tk_v8_chunk *slot = chunks > TK_V8_CHUNK_SLOTS
						   ? &set->chunks[i]
						   : find_slot(first / 64 + 1 + i, false);
		uint64_t gone =
			slot && slot->pages ? slot->pages & bits_in(slot->key, first, end) : 0;
		if (gone)
			slot->pages &= ~gone;
		had_any |= gone != 0;
	}
	for (unsigned tries = 0; had_any && set->readers; tries++)
		back_off(tries);
	atomic_flag_clear(&set->is_locked);
}

static void *map(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	if (flags & MAP_FIXED)
		withdraw(address, size);
	void *start = REAL(MMAP, map)(address, size, protection, flags, fd, offset);
	// A file may end before its mapping does. The one that V8 maps to run is its own binary.
	bool is_backed = flags & MAP_ANONYMOUS || protection == (PROT_READ | PROT_EXEC);
	if (start != MAP_FAILED && protection & PROT_READ && is_backed)
		add(start, size);
	return start;
}

static int protect(void *address, size_t size, int protection)
{
	if (!(protection & PROT_READ))
		withdraw(address, size);
	int result = REAL(MPROTECT, protect)(address, size, protection);
	if (!result && protection & PROT_READ)
		add(address, size);
	return result;
}

static int unmap(void *address, size_t size)
{
	withdraw(address, size);
	return REAL(MUNMAP, unmap)(address, size);
}

static void *remap(void *address, size_t size, size_t new_size, int flags, ...)
{
	va_list rest;
	va_start(rest, flags);
	void *new_address = flags & MREMAP_FIXED ? va_arg(rest, void *) : NULL;
	va_end(rest);
	withdraw(address, size);
	if (new_address)
		withdraw(new_address, new_size);
	return REAL(MREMAP, remap)(address, size, new_size, flags, new_address);
}

void tk_v8_follow_heap(void)
{
	if (!tk_v8_is_known() || !(set = tk_memory_map(sizeof *set)))
		return;
	// V8 keeps its heap out of a child of fork, where the set must therefore be empty.
	if (tk_syscall(SYS_madvise, set, sizeof *set, MADV_WIPEONFORK) ||
	    !tk_redirect_binary(&tk_v8_major, hooks, TK_COUNT(hooks))) {
		tk_memory_unmap(set, sizeof *set);
		return;
	}
	// A library's constructor may have started V8 already.
	set->is_complete = !tk_v8_current_isolate();
	tk_v8_own_pages = set;
}
