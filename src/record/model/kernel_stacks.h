// Puts the kernel's frames below the agent's samples of time in the kernel.
//
// The agent takes such a sample as the thread returns to user code, so it has the whole user stack
// with its labels, but nothing of the kernel's. With privilege, a perf event samples the kernel's
// stack as well. Both know the user registers with which the thread entered the kernel, and that
// pairs them. The agent's samples alone decide how much time is charged.
#pragma once

#include "record/model/recording.h"

enum tk_kernel_entry {
	TK_IN_USER_CODE,
	TK_IN_SYSTEM_CALL,
	TK_IN_PAGE_FAULT,
};

// Keeps a stack of the kernel's for the agent's next sample with the same thread and `site`, which
// is from tk_kernel_site(). `frames` has the outermost first.
void tk_kernel_stacks_add(struct tk_recording *recording, pid_t tid, uint32_t site,
			  const tk_frame_id *frames, size_t count);

// Adds a sample that stands for `weight_ns` in the kernel. The weight is shared among the stacks
// that were kept for it. If none is new, the latest serves again.
void tk_thread_add_kernel_sample(struct tk_recording *recording, struct tk_recorded_thread *thread,
				 struct tk_sample sample, int64_t weight_ns,
				 enum tk_kernel_entry entry, uint32_t site);

// Call it at the end, and when the profile's tables have been emptied.
void tk_kernel_stacks_forget(struct tk_recording *recording);
