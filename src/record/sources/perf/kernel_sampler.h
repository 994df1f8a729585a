// With privilege, samples the kernel's stacks in the processes that have an agent. The model joins
// them to the agent's samples: see record/model/kernel_stacks.h.
#pragma once

#include "record/model/recording.h"

// Gives the command events that its descendants inherit. NULL without the privilege.
struct tk_kernel_sampler *tk_kernel_sampler_create(const struct tk_recording *recording, pid_t pid);
void tk_kernel_sampler_destroy(struct tk_kernel_sampler *sampler);

// Call it before the agents' rings are read. It does nothing with NULL.
void tk_kernel_sampler_drain(struct tk_kernel_sampler *sampler, struct tk_recording *recording);
