// The kernel answers a bad address with EFAULT, so an interceptor must not fault on one.
#pragma once

#include "agent/system/confinement.h"

// With an invalid `how`, rt_sigprocmask changes nothing, but still fails with EFAULT if it cannot
// read its eight bytes.
TK_INLINE bool tk_word_is_readable(uintptr_t address)
{
	return address &&
	       tk_syscall(SYS_rt_sigprocmask, -1, address, NULL, sizeof(uint64_t)) != -EFAULT;
}

// For at least eight bytes, and at most a page.
TK_INLINE bool tk_is_readable(const void *address, size_t size)
{
	uintptr_t first = (uintptr_t)address, last = first + size - sizeof(uint64_t);
	return tk_word_is_readable(first) &&
	       (!((first ^ (last + sizeof(uint64_t) - 1)) >> 12) || tk_word_is_readable(last));
}

// The same for memory of any size and alignment. `known_page` spares asking twice; start it at 0.
TK_INLINE bool tk_range_is_readable(const void *address, size_t size, uintptr_t *known_page)
{
	const uintptr_t page_bytes = 4096;
	uintptr_t start = (uintptr_t)address;
	for (uintptr_t page = start & -page_bytes; page < start + size; page += page_bytes) {
		if (page != *known_page ? !tk_word_is_readable(page) : !page)
			return false;
		*known_page = page;
	}
	return start + size >= start;
}
