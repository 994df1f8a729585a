// What the perf sampler keeps. For this folder alone.
#pragma once

#include "process/address_space.h"
#include "record/model/recording.h"
#include "record/sources/perf/events.h"
#include "stacks/kernel_frames.h"

// The time that threads were seen on a CPU, and how much of that had samples.
struct tk_perf_coverage {
	int64_t seen_ns;
	int64_t sampled_ns;
};

struct tk_perf_sampler {
	uint32_t stack_bytes;
	struct tk_sampling_events *events; // NULL until they are first needed.
	int failure;                       // Why there are none, once that has been tried.
	struct tk_kernel_frames *kernel;
	struct tk_frame_readers *frame_readers; // NULL until a process needs them.
	uint64_t late_snapshots;                // Samples that lack native frames, for that reason.
	int64_t swept_ns;
	bool lost_records;
	struct tk_perf_coverage coverage; // Of the processes that have ended.
};

struct tk_perf_process {
	struct tk_address_space *space;
	TK_ARRAY(uint64_t) sources; // Those that were opened on its own threads.
	bool has_snapshots;
	struct tk_perf_coverage coverage;
};

// Gives the process its `perf`, if it has none. Its mappings are a copy of `parent`'s, or with NULL
// there are none yet.
struct tk_perf_process *tk_perf_process_of(struct tk_recording *recording,
					   struct tk_recorded_process *process,
					   const struct tk_perf_process *parent);

// After records were missed, brings the mappings up to date and has /proc scanned for tasks.
void tk_perf_recover(struct tk_recording *recording);

// The frame of the address at index `at` in a sample's kernel chain.
tk_frame_id tk_perf_kernel_frame(struct tk_recording *recording, struct tk_cursor chain, size_t at);
