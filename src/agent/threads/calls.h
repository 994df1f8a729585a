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

// Says whether the ring may be written to. One of the program's own signal handlers may have
// interrupted a write.
TK_INLINE bool tk_calls_begin_writing(struct tk_agent_thread *thread)
{
	if (!thread || !atomic_load_explicit(&thread->armed, memory_order_relaxed) ||
	    !tk_recording() || atomic_load_explicit(&thread->calls.writing, memory_order_relaxed))
		return false;
	atomic_store_explicit(&thread->calls.writing, true, memory_order_relaxed);
	atomic_signal_fence(memory_order_seq_cst);
	return true;
}

TK_INLINE void tk_calls_end_writing(struct tk_agent_thread *thread)
{
	atomic_signal_fence(memory_order_seq_cst);
	atomic_store_explicit(&thread->calls.writing, false, memory_order_relaxed);
}

// Returns what to pass to tk_calls_leave(). Neither changes errno.
struct tk_agent_thread *tk_calls_enter(const struct tk_poll_call *call);
void tk_calls_leave(struct tk_agent_thread *thread);

// The program says that, from now on, the calling thread's waits are for work, or no longer.
void tk_calls_set_idle(struct tk_agent_thread *thread, bool idle);

// A new recording of the thread begins, so its next call must be sent with its stack.
void tk_calls_begin(struct tk_agent_thread *thread);

// Times a call of syscall(), which is `real`, for which tk_is_poll_call() holds.
long tk_poll_through_syscall(const void *real, uintptr_t caller, uintptr_t sp, const long words[7]);
