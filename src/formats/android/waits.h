// Knows, by the names in a stack, where Android's threads wait.
#pragma once

#include "base/map.h"
#include "profile/profile.h"

// Remembers its answers for each stack. Zeroed, it is empty.
struct tk_android_waits {
	struct tk_map state_by_stack;
	struct tk_map role_by_func;
};

void tk_android_waits_release(struct tk_android_waits *waits);

// For a thread that is off the CPU in `stack`: idle if it waits for a message or a job, and
// otherwise blocked. Every frame must have its function.
enum tk_state tk_android_wait_state(struct tk_android_waits *waits,
				    const struct tk_profile *profile, tk_stack_id stack);

// Whether a Java method does nothing but wait, as Object.wait does.
bool tk_android_method_waits(const char *name);
