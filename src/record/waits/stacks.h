// Takes a waiting thread's stack from outside, as a row of the profile.
#pragma once

#include "record/waits/wait_labels.h"
#include "stacks/frame_converter.h"
#include "stacks/stack_builder.h"

// Zeroed, it is ready.
struct tk_wait_stacks {
	struct tk_remote_stack last;         // The one just taken.
	struct tk_wait_labels labels;        // Its labels.
	struct tk_frame_converter converter; // It has no binaries until tk_wait_stacks_binaries().
	struct tk_stack_builder builder;
};

void tk_wait_stacks_release(struct tk_wait_stacks *stacks);

// Forgets the rows that it knows, for a profile whose tables start afresh.
void tk_wait_stacks_forget(struct tk_wait_stacks *stacks);

struct tk_binaries *tk_wait_stacks_binaries(struct tk_wait_stacks *stacks);

// The row for `stacks->last`, with its labels.
tk_stack_id tk_wait_stacks_intern(struct tk_wait_stacks *stacks, struct tk_recording *recording,
				  struct tk_address_space *space,
				  struct tk_recorded_process *process, int64_t time_ns);
