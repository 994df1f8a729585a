// The frames that stand for time in the kernel, where its own stack cannot be read.
#pragma once

#include "profile/profile.h"

#define TK_FAULT_NAME "(page fault)"
#define TK_SYSCALL_NAME "(system call)"
// Where the sampler cannot tell which it was.
#define TK_KERNEL_NAME "(kernel)"

bool tk_profile_has_fault_frames(const struct tk_profile *profile);
