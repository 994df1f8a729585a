// Decides, before exec, whether a program can take the agent. The loader would otherwise print an
// error, or a runtime abort, before the agent had any say. Allocates nothing.
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "wire/obstacle.h"

// Finds `name` as execvp would. On failure, errno says why.
bool tk_program_find(const char *name, char out[PATH_MAX]);

// For a script, it is the interpreter that counts.
enum tk_obstacle tk_program_obstacle(const char *path, const char *agent_path);
