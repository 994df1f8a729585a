// The agent's side of the link with libtokay.
#pragma once

#include "agent/thread.h"

// Tells a new recorder what the thread has told libtokay so far. The thread is the calling one, or
// is not armed yet.
void tk_link_describe(struct tk_agent_thread *thread);
