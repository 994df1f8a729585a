// Survives the truncation of a mapped file.
//
// Reading a page past a file's new end raises SIGBUS. While a thread is guarded, such a page reads
// as zeros instead, and the guard is marked, so that whatever was read can be thrown away.
#pragma once

#include <stdbool.h>

// Guards the rest of the scope. `*faulted` is set if a page was lost.
#define TK_GUARD(faulted)                                                       \
	__attribute__((cleanup(tk_guard_leave), unused)) bool *tk_outer_guard = \
		tk_guard_enter(faulted)

bool *tk_guard_enter(bool *faulted);
void tk_guard_leave(bool *const *outer);
