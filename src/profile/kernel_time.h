// The frames that stand for time in the kernel.
#pragma once

#include "profile/profile.h"

// These two hang below the function that took the fault or made the call.
#define TK_FAULT_NAME "(page fault)"
#define TK_SYSCALL_NAME "(system call)"

// The frame of a kernel function of that name. With NULL, that of code which has no name.
tk_frame_id tk_kernel_frame_named(struct tk_profile *profile, const char *name);

bool tk_profile_has_fault_frames(const struct tk_profile *profile);

// For each function, whether it is the kernel's. The vDSO runs in user mode, and is not. NULL if
// none is, so that the profile does not tell kernel time from user time. Free it.
bool *tk_find_kernel_funcs(const struct tk_profile *profile);
