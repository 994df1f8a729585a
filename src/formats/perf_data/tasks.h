// The processes and threads in perf.data, as of the record being read.
//
// A recording of a whole machine lists thousands that never ran, so a thread gets its row in the
// profile only when it has something to show.
#pragma once

#include "base/map.h"
#include "formats/perf_data/jit.h"
#include "process/address_space.h"

struct tk_perfdata_process {
	pid_t pid;
	pid_t parent_pid;
	uint32_t row; // In the profile, or TK_NONE.
	uint32_t live_threads;
	tk_string_id name;
	int64_t start_ns; // 0 if it is older than the recording.
	int64_t end_ns;
	struct tk_address_space *space;
	struct tk_perfdata_jit *jit;
};

struct tk_perfdata_thread {
	struct tk_perfdata_process *process;
	pid_t tid;
	uint32_t index; // 0, 1, 2... in the order first seen.
	uint32_t row;   // In the profile, or TK_NONE.
	tk_string_id name;
	bool named; // It did not just inherit its name.
	int64_t start_ns;
	int64_t end_ns;
};

// Set the first three fields, and zero the rest.
struct tk_perfdata_tasks {
	struct tk_profile *profile;
	struct tk_binaries *binaries;
	struct tk_offline_process *offline;

	TK_ARRAY(struct tk_perfdata_process *) processes;
	TK_ARRAY(struct tk_perfdata_thread *) threads;
	struct tk_map by_pid;
	struct tk_map by_tid;
	TK_ARRAY(struct tk_perfdata_process *) exited; // In that order.
	TK_ARRAY(struct tk_perfdata_jit *) jits;
	size_t mappings; // In all address spaces.
	uint64_t forked_mappings;
};

void tk_perfdata_tasks_release(struct tk_perfdata_tasks *tasks);

// These two add the task if it is new.
struct tk_perfdata_process *tk_perfdata_process(struct tk_perfdata_tasks *tasks, pid_t pid);
struct tk_perfdata_thread *tk_perfdata_thread(struct tk_perfdata_tasks *tasks, pid_t pid,
					      pid_t tid);
// NULL if no record has told of it.
struct tk_perfdata_thread *tk_perfdata_find_thread(const struct tk_perfdata_tasks *tasks,
						   pid_t tid);

// Its row, which lasts until another thread gets one.
struct tk_thread *tk_perfdata_thread_row(struct tk_perfdata_tasks *tasks,
					 struct tk_perfdata_thread *thread);

// Reads a PERF_RECORD_COMM, _FORK or _EXIT.
TK_MUST_USE struct tokay_error *tk_perfdata_read_task(struct tk_perfdata_tasks *tasks,
						      const struct tk_perf_record *record);
TK_MUST_USE struct tokay_error *tk_perfdata_add_mapping(struct tk_perfdata_tasks *tasks, pid_t pid,
							const struct tk_mapping *mapping);

// Gives the rows their last names, and their lifetimes.
void tk_perfdata_tasks_finish(struct tk_perfdata_tasks *tasks);
