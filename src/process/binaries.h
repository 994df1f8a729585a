// The executables and libraries that profiled processes map, with their unwind tables and rules.
// Processes that map the same file share all of it. One thread makes the calls, except where noted.
//
// Files are read, never mapped, so one that shrinks cannot kill the recorder with SIGBUS.
#pragma once

#include <sys/types.h>

#include "base/cleanup.h"
#include "base/map.h"
#include "process/mappings.h"
#include "runtimes/runtime.h"

struct tk_binary_info {
	uint32_t index; // 0, 1, 2... in the order first seen.
	char *path;     // As its process sees it, or "[vdso]".
	char *build_id; // Lower-case hexadecimal, or empty.
	bool unread;    // It has no unwind tables, and its addresses are offsets in its file.
};

// A binary in one process.
struct tk_loaded_binary {
	struct tk_unwind_module module; // Its windows are empty until tk_binaries_load.
	struct tk_binary_info *binary;
	uint64_t bias;
};

struct tk_binaries *tk_binaries_create(void);
void tk_binaries_destroy(struct tk_binaries *binaries);
TK_DEFINE_AUTO(binaries, struct tk_binaries)

// Whether to ignore the runtimes of scripts, as --no-script-frames asks. Call it before any walk.
void tk_binaries_skip_scripts(struct tk_binaries *binaries, bool skips);

// Any thread may call the next three.

// The binary that a walk's `frame_key` lies in, and its ELF virtual address there. For code in no
// binary it gives NULL and the address in the process. A frame key keeps its meaning for as long as
// `binaries`.
const struct tk_binary_info *tk_binaries_locate(struct tk_binaries *binaries, uint64_t frame_key,
						uint64_t *address);

// A new reference to its file. NULL if no process has had it mapped for a while.
struct tk_binary_file *tk_binaries_file(struct tk_binaries *binaries,
					const struct tk_binary_info *binary);

// The table that the frame keys of managed frames point into, for all processes.
struct tk_names *tk_binaries_names(struct tk_binaries *binaries);

// The rest is for address spaces. `task` is any live thread of the process.

struct tk_rule_cache *tk_binaries_rules(struct tk_binaries *binaries);

// Fails if the mapping is not of a 64-bit ELF file. If the file cannot be had, the binary has no
// tables, and its addresses are offsets in the file. Pair it with _release.
bool tk_binaries_acquire(struct tk_binaries *binaries, pid_t task, const struct tk_mapping *mapping,
			 struct tk_loaded_binary *out);
// The same for a process that cannot be asked. `file` may be NULL, and `build_id` empty.
bool tk_binaries_acquire_file(struct tk_binaries *binaries, const struct tk_mapping *mapping,
			      struct tk_binary_file *file, const char *build_id,
			      struct tk_loaded_binary *out);
// Gives a binary one more user, for a copy of `loaded`. These two accept one that has no binary.
void tk_binaries_retain(const struct tk_loaded_binary *loaded);
void tk_binaries_release(struct tk_loaded_binary *loaded);

// The descriptor of the binary's file, if that is as it was mapped; otherwise -1.
int tk_binaries_descriptor(const struct tk_loaded_binary *loaded);

// The binary as a runtime sees it.
struct tk_runtime_binary tk_binaries_describe(const struct tk_loaded_binary *loaded);

// The runtimes that it holds, as tk_runtimes_in_binary() gives them.
unsigned tk_binaries_runtimes(const struct tk_loaded_binary *loaded, pid_t task);

enum tk_presence {
	TK_PRESENCE_UNKNOWN,
	TK_PRESENCE_GONE,
	TK_PRESENCE_CONFIRMED
};

// Whether the process still has the binary there, going by the build id in its memory.
enum tk_presence tk_binaries_check(const struct tk_loaded_binary *loaded, pid_t task);

// Fills the module's windows, with its code from `start` to `end`. They last until the next call.
void tk_binaries_load(struct tk_binaries *binaries, struct tk_loaded_binary *loaded, pid_t task,
		      uint64_t start, uint64_t end);
