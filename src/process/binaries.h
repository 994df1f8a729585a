// The executables and libraries that profiled processes map, with their unwind tables and rules.
// Processes that map the same file share all of it. One thread makes all the calls.
//
// Files are read, never mapped, so one that shrinks cannot kill the recorder with SIGBUS.
#pragma once

#include <sys/types.h>

#include "base/cleanup.h"
#include "base/map.h"
#include "unwind/walk.h"

struct tk_binary {
	uint32_t index; // 0, 1, 2... in the order first seen.
	char *path;     // As its process sees it, or "[vdso]".
	char *build_id; // Lower-case hexadecimal, or empty.
	// The very file that is mapped, to dup() for the namer. It is -1 if the file cannot be
	// opened, and once no address space holds the binary.
	int fd;
};

// A run of a process's code, as /proc/PID/maps lists it.
struct tk_mapping {
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	uint64_t device;
	uint64_t inode;
	uint64_t header; // Where the start of the same file is mapped, or 0.
	char *path;      // NULL for code that the process generated.
};

// A binary in one process.
struct tk_loaded_binary {
	struct tk_unwind_module module; // Its windows are empty until tk_binaries_load.
	struct tk_binary *binary;
	uint64_t bias;
};

struct tk_binaries *tk_binaries_create(void);
void tk_binaries_destroy(struct tk_binaries *binaries);
TK_DEFINE_AUTO(binaries, struct tk_binaries)

// The binary that a walk's `code` lies in, and its ELF virtual address there. For code in no binary
// it gives NULL and the address in the process. A code keeps its meaning for as long as `binaries`.
const struct tk_binary *tk_binaries_locate(const struct tk_binaries *binaries, uint64_t code,
					   uint64_t *address);

// The table that the codes of Java frames point into, for all JVMs.
struct tk_java_names *tk_binaries_java_names(struct tk_binaries *binaries);

// The rest is for address spaces. `task` is any live thread of the process.

struct tk_rule_cache *tk_binaries_rules(struct tk_binaries *binaries);

// Fails if the mapping is not of a 64-bit ELF file that can be read. Pair it with _release.
bool tk_binaries_acquire(struct tk_binaries *binaries, pid_t task, const struct tk_mapping *mapping,
			 struct tk_loaded_binary *out);
void tk_binaries_release(struct tk_loaded_binary *loaded);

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
