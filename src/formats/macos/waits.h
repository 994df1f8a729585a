// Knows, by the names in a stack, where macOS's threads wait.
#pragma once

#include "profile/profile.h"

// The state of a thread whose innermost frame is in that function. It is running unless the
// function is a system call that does nothing but wait.
enum tk_state tk_macos_state_in(const char *function);

// Whether a thread that is blocked in `stack` waits for work.
bool tk_macos_is_idle(const struct tk_profile *profile, tk_stack_id stack);
