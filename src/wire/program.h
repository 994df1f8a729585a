// Decides, before exec, whether a program can take the agent. The loader would otherwise print an
// error, or a runtime abort, before the agent had any say. Allocates nothing.
#pragma once

#include <limits.h>
#include <stdbool.h>

enum tk_obstacle {
	TK_OBSTACLE_NONE,
	TK_OBSTACLE_NOT_RUNNABLE, // exec will fail.
	TK_OBSTACLE_UNREADABLE,
	TK_OBSTACLE_STATIC,
	TK_OBSTACLE_OTHER_CPU,
	TK_OBSTACLE_OTHER_LIBC,
	TK_OBSTACLE_PRIVILEGED,
	TK_OBSTACLE_GO,
	TK_OBSTACLE_SANITIZER,
	TK_OBSTACLE_AGENT_HIDDEN,
	TK_OBSTACLE_NO_RESOURCES, // The agent was loaded, but could not start.
	TK_OBSTACLE_LARGE_PAGES,
	TK_OBSTACLE_COUNT,
};

// Finds `name` as execvp would. On failure, errno says why.
bool tk_program_find(const char *name, char out[PATH_MAX]);

// For a script, it is the interpreter that counts.
enum tk_obstacle tk_program_obstacle(const char *path, const char *agent_path);
