// The code that another process has mapped, and the binary behind each mapping.
//
// It learns of mappings in one of two ways. For a thread that is stopped or waiting, it reads
// /proc/PID/maps whenever a walk needs that. For stacks that perf copied, the caller replays the
// kernel's records, so that it holds what the process had at the time of the sample, even if that
// has since unloaded a library or is gone.
#pragma once

#include "perf/record.h"
#include "process/runtimes.h"

// Answers in the place of a process that is known only from a file.
struct tk_offline_process {
	// A reference to the mapping's file, or NULL. `*build_id` is set either way.
	struct tk_binary_file *(*open_file)(struct tk_offline_process *process,
					    const struct tk_mapping *mapping,
					    const char **build_id);
	enum tk_runtime_code (*runtime_code)(struct tk_offline_process *process, uint64_t address);
};

// It reads nothing until first used. `binaries` and `process` must outlive it.
struct tk_address_space *tk_address_space_create(struct tk_binaries *binaries, pid_t pid);
struct tk_address_space *tk_address_space_create_offline(struct tk_binaries *binaries,
							 struct tk_offline_process *process);
struct tk_address_space *tk_address_space_fork(const struct tk_address_space *parent);
void tk_address_space_destroy(struct tk_address_space *space);
TK_DEFINE_AUTO(address_space, struct tk_address_space)

// Adds what the process has mapped now. `tid` is any of its live threads.
void tk_address_space_read(struct tk_address_space *space, pid_t tid);
// Adds the mapping in a record that the kernel has just written. A file outside the system's
// folders is opened at once, before the program can delete or rewrite it.
void tk_address_space_add_record(struct tk_address_space *space,
				 const struct tk_perf_record *record);
// Puts a copy of a mapping in the place of whatever was there.
void tk_address_space_add(struct tk_address_space *space, const struct tk_mapping *mapping);
void tk_address_space_clear(struct tk_address_space *space);

size_t tk_address_space_count(const struct tk_address_space *space);
// The mapping that is known to hold `address`, or NULL. It lasts until the address space changes.
const struct tk_mapping *tk_address_space_mapping(struct tk_address_space *space, uint64_t address);

// Call one of these before each walk, with the thread to be walked: the process's first may have
// exited. With the first, each binary is checked once before it is used, and the maps are read at
// most once, so dlopen, dlclose and exec need no telling. The second trusts what has been added.
void tk_address_space_begin(struct tk_address_space *space, pid_t tid);
void tk_address_space_begin_replay(struct tk_address_space *space, pid_t tid);

// The module lasts until the next call.
const struct tk_unwind_module *tk_address_space_find(struct tk_address_space *space,
						     uint64_t address);

// What the unwinder needs. The caller embeds it, and provides the stack.
struct tk_space_target {
	struct tk_unwind_target target;
	struct tk_address_space *space;
};

struct tk_space_target tk_address_space_target(struct tk_address_space *space,
					       bool (*find_stack)(struct tk_unwind_target *target,
								  uint64_t address,
								  struct tk_window *out));

// The process's runtime of that kind, if it is known to have one that is ready. Call it after
// tk_address_space_begin().
struct tk_runtime *tk_address_space_runtime(struct tk_address_space *space,
					    const struct tk_runtime_kind *kind);

// Has the process's executable searched for runtimes, even if no walk has come to it.
void tk_address_space_search_program(struct tk_address_space *space);

// Whether a runtime that has `take_snapshot` may be in the process, from what is known so far.
bool tk_address_space_may_need_snapshots(const struct tk_address_space *space);

// Starts `mixed` with all such runtimes. End it with the next function, which gives false if the
// walk has come upon another runtime, and so should be made again.
void tk_address_space_start_walk(struct tk_address_space *space, struct tk_mixed_walk *mixed,
				 struct tk_walk *walk, struct tk_runtime_thread *thread);
bool tk_address_space_end_walk(struct tk_address_space *space, const struct tk_mixed_walk *mixed,
			       struct tk_runtime_findings *findings);
