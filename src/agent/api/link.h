// The agent's side of the link with libtokay.
#pragma once

#include "agent/thread.h"
#include "wire/link.h"

// Connects to a libtokay that was loaded before the agent.
void tk_link_find_library(void);

// The head of the list of libtokay's states, or NULL.
struct tk_program_thread *tk_link_newest_thread(void);

// The labels that libtokay keeps for the calling thread, or NULL.
struct tk_labels *tk_link_own_labels(bool creates);

// Gives `thread`, which is the calling thread's, the labels that libtokay keeps for it.
void tk_link_bind_own(struct tk_agent_thread *thread);

// Tells a new recorder what the thread has told libtokay so far. The caller writes it to its own
// ring.
void tk_link_describe(struct tk_agent_thread *thread);
