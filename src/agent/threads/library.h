// What libtokay keeps for each thread, whether or not there is a recording.
#pragma once

#include "agent/session/thread.h"
#include "wire/link.h"

// NULL until libtokay has connected: see api/link.h.
extern struct tk_link *_Atomic tk_library;

// The head of the list of libtokay's states, or NULL.
struct tk_program_thread *tk_link_newest_thread(void);

// The labels that libtokay keeps for the calling thread, or NULL.
struct tk_labels *tk_link_own_labels(bool creates);

// Gives `thread`, which is the calling thread's, the labels that libtokay keeps for it.
void tk_link_bind_own(struct tk_agent_thread *thread);
