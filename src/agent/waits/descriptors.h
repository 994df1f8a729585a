// Says what a descriptor is: a pipe, a socket and its addresses, or a file. Asking the kernel costs
// several system calls, so each thread remembers the answers until the descriptor is closed.
#pragma once

#include "agent/session/thread.h"

// Counts the descriptors that have had each number, or one that shares its place here.
extern _Atomic uint32_t tk_descriptor_generations[1024];

TK_INLINE _Atomic uint32_t *tk_descriptor_generation(int fd)
{
	return &tk_descriptor_generations[(unsigned)fd % TK_COUNT(tk_descriptor_generations)];
}

// The number has come to mean something else. One that changes unseen is noticed within 100 ms.
TK_INLINE void tk_descriptor_forget(int fd)
{
	++*tk_descriptor_generation(fd);
}

// What the thread remembers, however old that is, or NULL.
TK_INLINE struct tk_descriptor *tk_descriptor_cached(struct tk_agent_thread *thread, int fd)
{
	struct tk_descriptor_cache *cache = &thread->descriptors;
	struct tk_descriptor *known = &cache->entries[(unsigned)fd % TK_COUNT(cache->entries)];
	bool is_valid = known->fd == fd && known->epoch == cache->epoch &&
			known->generation == *tk_descriptor_generation(fd);
	return is_valid ? known : NULL;
}

// For a caller that would need no clock otherwise: whether to go on trusting what is remembered.
TK_INLINE bool tk_descriptor_use(struct tk_descriptor *known)
{
	if (known->uses >= 256)
		return false;
	known->uses++;
	return true;
}

// A thread may ask the kernel only so often, and more often for what matters more.
enum tk_lookup_reason {
	TK_LOOKUP_FOR_READ = 1,
	TK_LOOKUP_FOR_WAKE,
	TK_LOOKUP_FOR_LONG_WAIT,
};

// NULL if it is not known, and cannot be looked up now. May be called from an interceptor.
const struct tk_descriptor *tk_descriptor_find(struct tk_agent_thread *thread, int fd,
					       uint64_t now_ns, enum tk_lookup_reason reason);

// Puts its path, or nothing, in `out`, and returns the length.
size_t tk_descriptor_path(int fd, char *out, size_t size);
