// Decides, before exec, whether a program can take the agent. The loader would otherwise print an
// error, or a runtime abort, before the agent had any say. Allocates nothing.
#pragma once

#include <elf.h>
#include <limits.h>
#include <stdbool.h>

#include "wire/obstacle.h"

enum {
	// The agent takes at most this fraction of a limit on address space or data.
	TK_AGENT_SHARE_OF_LIMIT = 16,
	// Its library, and the start of the memory that it shares.
	TK_AGENT_BASE_BYTES = 1536 << 10,
};

// Finds `name` as execvp would. On failure, errno says why.
bool tk_program_find(const char *name, char out[PATH_MAX]);

// Why this file cannot take the agent, if it cannot. For a script, it is the interpreter that
// counts.
enum tk_obstacle tk_program_obstacle(const char *path, const char *agent_path);

// The same for the program that execve would start with these arguments, under today's limits.
enum tk_obstacle tk_launch_obstacle(const char *path, char *const *argv, char *const *envp,
				    const char *agent_path);

// Whether the file is for the agent's kind of processor.
bool tk_elf_is_native(const Elf64_Ehdr *header);

// Writes a number and a zero byte, and returns the place of that byte.
char *tk_put_decimal(char *at, unsigned number);
