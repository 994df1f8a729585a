// Turns a stack that was walked from outside its process into a row of the profile.
#pragma once

#include "record/names/wait_labels.h"
#include "stacks/frame_converter.h"
#include "stacks/stack_builder.h"

#define TK_32_BIT_WARNING "is a 32-bit program, so its samples have no callers or names"

// Zeroed, it is ready.
struct tk_remote_stacks {
	struct tk_remote_stack last;  // The one just taken.
	struct tk_wait_labels labels; // Its labels.
	struct tk_frame_converter
		converter; // It has no binaries until tk_remote_stacks_binaries().
	struct tk_stack_builder builder;
};

void tk_remote_stacks_release(struct tk_remote_stacks *stacks);

// Forgets the rows that it knows, for a profile whose tables start afresh.
void tk_remote_stacks_forget(struct tk_remote_stacks *stacks);

struct tk_binaries *tk_remote_stacks_binaries(struct tk_recording *recording);

// The row for `stacks->last`, with its labels.
tk_stack_id tk_remote_stacks_intern(struct tk_remote_stacks *stacks, struct tk_recording *recording,
				    struct tk_address_space *space,
				    struct tk_recorded_process *process, int64_t time_ns);
