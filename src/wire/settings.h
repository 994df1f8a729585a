// What the recorder tells the agent, and how that travels through exec.
//
// Two variables are appended to the new image's environment, and the agent takes them off again,
// so a program sees its environment as it would without tokay. The loader uses the last LD_PRELOAD,
// so the program's own stays where it is.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "wire/agent_calls.h"

enum {
	TK_SOCKET_PATH_BYTES = 104,
	TK_ADDED_VARIABLES = 2,
};

struct tk_settings {
	uint64_t token;             // Proves to the recorder that it started this process.
	uint64_t previous_image;    // The id of the image that called exec in this process, or 0.
	uint64_t from_other_thread; // That exec was not the main thread's.
	uint64_t perf_period_ns;    // 0 for the POSIX timer alone.
	uint64_t tick_period_ns;
	uint64_t recorder_pid;
	uint64_t pid_namespace;   // The inode of the one in which that number holds.
	uint64_t leaves_runtimes; // Node's and Python's frames are not read.
	uint64_t records_memory;
	uint64_t memory_interval; // The mean bytes between two sampled allocations; 0 takes all.
	uint64_t leaves_waits;    // Waits are not timed, and wakes are not logged.
	struct tk_call_set forbidden_calls;     // By the seccomp filters that the program inherits.
	char socket_path[TK_SOCKET_PATH_BYTES]; // Also the name of an abstract socket.
};

#define TK_SETTINGS_TEXT_BYTES (2 * sizeof(struct tk_settings))

// The settings as one word, of fewer than TK_SETTINGS_TEXT_BYTES, and back.
void tk_settings_encode(const struct tk_settings *settings, char *text);
bool tk_settings_decode(const char *text, struct tk_settings *out);

// The room that tk_settings_inject() needs, in pointers. 0 if `envp` has settings already, as it
// does when tokay records another tokay.
size_t tk_settings_room(char *const *envp, const char *agent_path);

// Builds in `room` a copy of `envp`, which may be NULL, that loads the agent. Allocates nothing.
char **tk_settings_inject(char *const *envp, const char *agent_path,
			  const struct tk_settings *settings, char **room);

// Reads the settings, and removes what tk_settings_inject() added.
bool tk_settings_extract(char **envp, struct tk_settings *out);
