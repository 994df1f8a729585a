// The agent's side of the link with libtokay.
#pragma once

// Connects to a libtokay that was loaded before the agent.
void tk_link_find_library(void);
