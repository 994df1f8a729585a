// Makes a profile's stack of whatever a sample in perf.data holds: a call chain, the CPU's record
// of calls (LBR), a copy of the stack to unwind, or only its address.
#pragma once

#include "formats/perf_data/kernel.h"
#include "formats/perf_data/mapped_files.h"
#include "formats/perf_data/tasks.h"
#include "process/stack.h"
#include "stacks/frame_converter.h"
#include "stacks/stack_builder.h"

struct tk_perfdata_stacks {
	struct tk_offline_process offline; // First, so that its callbacks can find the rest.
	struct tk_perfdata_metadata *metadata;
	struct tk_mapped_files files;
	struct tk_perfdata_kernel kernel;
	struct tk_frame_converter converter;
	struct tk_stack_builder builder;
	struct tk_map saved_frames; // Those named by simpleperf's symbols, by file and address.
	struct tk_remote_stack walk;
	bool lacks_binary;   // Some mapping's file could not be opened.
	bool lacks_unwinder; // Some stack was copied on a CPU of another kind.

	// The sample being read.
	struct tk_perfdata_process *process;
	int64_t time_ns;
	TK_ARRAY(tk_frame_id) frames; // Innermost first.
};

// Both arguments must outlive it.
void tk_perfdata_stacks_init(struct tk_perfdata_stacks *stacks,
			     struct tk_perfdata_metadata *metadata, const struct tk_input *in);
// Release the address spaces first.
void tk_perfdata_stacks_release(struct tk_perfdata_stacks *stacks);

tk_stack_id tk_perfdata_stack(struct tk_perfdata_stacks *stacks,
			      struct tk_perfdata_process *process,
			      const struct tk_perf_record *record,
			      const struct tk_perf_sample *sample);

// Puts `partial`, the stack of a sample whose user frames were deferred, on top of those frames.
tk_stack_id tk_perfdata_complete_stack(struct tk_perfdata_stacks *stacks,
				       struct tk_perfdata_process *process,
				       const struct tk_perf_record *record,
				       const struct tk_perf_sample *deferred, tk_stack_id partial);

// Waits for the names of all frames, and warns of what has none.
void tk_perfdata_stacks_finish(struct tk_perfdata_stacks *stacks);
