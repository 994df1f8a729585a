// A thread's entry is the stack of its start routine, or of main. Unsampled time is shown under it.
#pragma once

#include "agent/session/thread.h"

// The calling thread's own code starts at `function`, which the caller is about to run.
void tk_thread_note_entry(const void *function);

// The same for a thread that is older than the recording, from its stack at `context`. Safe in a
// signal handler.
void tk_thread_recall_entry(struct tk_agent_thread *thread, const ucontext_t *context);

// Tells a new recorder the entry that was noted earlier.
void tk_thread_send_entry(struct tk_agent_thread *thread);
