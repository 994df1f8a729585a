// Finds the command that was asked for, and runs it.
#pragma once

#include "cli/command.h"

// Every command, in the order of their names. Ends with NULL.
extern const struct tk_command *const tk_commands[];

// Does all that main() does, and returns the exit status.
int tk_dispatch(int argc, char **argv);
