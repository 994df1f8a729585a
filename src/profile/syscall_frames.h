// Makes a system call's stack end in the function that the program called.
//
// From version 2.41, glibc makes every call that can be cancelled through the same three helpers,
// so all waits would end in __syscall_cancel_arch.
#pragma once

#include "profile/profile.h"

// Takes those helpers out of every stack. Every frame must have its function.
void tk_profile_fold_syscall_helpers(struct tk_profile *profile);
