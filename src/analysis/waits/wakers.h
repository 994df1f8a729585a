// Whose time stands in for a wait on a critical path.
#pragma once

#include "profile/profile.h"

struct tk_wakers {
	const struct tk_profile *profile;
	uint32_t *parents;      // Of each process.
	uint32_t *only_threads; // Of each process; TK_NONE if it had several.
	uint32_t **followed;    // For each thread, once needed, and each of its waits.
};

struct tk_wakers tk_wakers_of(const struct tk_profile *profile);
// TK_AUTO(wakers) calls it.
void tk_wakers_release(struct tk_wakers *wakers);
#define tk_auto_wakers tk_wakers_release

// The thread to follow from one of a thread's waits, or TK_NONE. It is the waker, except for a
// parent that waits for whichever child ends first, as make does. That parent's last such wait is
// for some child, and so are all its earlier ones since it started that child: the others ended in
// time, and held nothing up.
uint32_t tk_followed_thread(struct tk_wakers *wakers, uint32_t thread, size_t wait);

// The thread that started this one, or TK_NONE. It is known only for the main thread of a process
// whose parent has one thread.
uint32_t tk_creator_of(const struct tk_wakers *wakers, uint32_t thread);
