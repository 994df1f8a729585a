// Logs a thread's calls of poll, select and epoll_wait. Which of them is its event loop is decided
// when the file is opened.
#pragma once

#include "agent/session/thread.h"

struct tk_poll_call {
	const void *function;
	uintptr_t caller; // Its return address.
	uintptr_t sp;     // The caller's.
	uint64_t object;  // As in struct tk_call_record.
	bool instant;     // It will not wait.
};

// Returns what to pass to tk_calls_leave(). Neither changes errno.
struct tk_agent_thread *tk_calls_enter(const struct tk_poll_call *call);
void tk_calls_leave(struct tk_agent_thread *thread);

// The program says that, from now on, the calling thread's waits are for work, or no longer.
void tk_calls_set_idle(struct tk_agent_thread *thread, bool idle);

// A new recording of the thread begins, so its next call must be sent with its stack.
void tk_calls_begin(struct tk_agent_thread *thread);

// Times a call of syscall(), which is `real`, for which tk_is_poll_call() holds.
long tk_poll_through_syscall(const void *real, uintptr_t caller, uintptr_t sp, const long words[7]);
