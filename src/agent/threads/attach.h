// A thread's way into and out of a recording.
#pragma once

#include "agent/session/thread.h"

// A new thread takes `thread`, which has its `start` and is its signal stack, and begins sampling.
void tk_thread_attach(struct tk_agent_thread *thread);

// The same for the thread that starts a session, which may have been in an earlier one.
void tk_thread_attach_current(bool adopted);

// Begins to sample another thread, whose state is locked and has its id and stack.
void tk_thread_adopt(struct tk_agent_thread *thread);

// The calling thread is about to exit. Its state can then go back to the pool.
void tk_thread_detach(struct tk_agent_thread *thread);

// A thread that has left the recording must not be adopted in its last moments. Its id is
// remembered while the session is adopting, until tk_threads_forget_ended().
bool tk_thread_has_just_ended(pid_t tid);
void tk_threads_forget_ended(void);

// Maps the rings and buffers that the calling thread is likely to need, before the agent loses the
// use of mmap. `thread` may be NULL.
void tk_thread_prepare_to_stop_growing(struct tk_agent_thread *thread);

// Saves every thread's CPU clock, before an exit, exec or stop takes the chance away.
void tk_threads_note_end(void);
void tk_threads_stop_timers(void);

// Stops every thread's timer, and its writing of records too.
void tk_threads_disarm(void);

// In a child of fork. `own` is the caller's state, or NULL.
void tk_threads_forget_others(struct tk_agent_thread *own);
