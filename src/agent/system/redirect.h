// Puts the hooks in force in a process that did not preload the agent. They then stay for good.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "agent/system/hook.h"

void tk_hooks_redirect(void);

// Puts hooks of the caller's own in force for just the binary that holds `address`, and fills in
// their real functions. Call it before the program's threads start.
bool tk_redirect_binary(const void *address, struct tk_hook *hooks, size_t count);

// Puts hooks of the caller's own in force in all binaries, including those that are loaded later,
// and for dlsym. Those without a real function are left out. Calls from the library that defines a
// function are hooked too, unless the hook `skips_own_library`.
void tk_redirect_everywhere(const struct tk_hook *hooks, size_t count);
