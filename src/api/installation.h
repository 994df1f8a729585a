// Finds the agent and the tokay program that were installed with this library.
#pragma once

#include <limits.h>

// Call it before the program can change directory.
void tk_installation_locate(void);
// Connects to an agent that is in the process already.
void tk_installation_find_agent(void);

// These return an error, or NULL.
const char *tk_installation_load_agent(void);
const char *tk_installation_program(char path[PATH_MAX]);
