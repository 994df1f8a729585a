// The handlers that the kernel is given in place of the program's. Each stands for one action of
// the program's for good, so the kernel's table stays the only record of which is set. Threads that
// call sigaction at once, and children of vfork, then need no care.
#pragma once

#include "agent/system/cpu.h"

// The stand-in for an action that has a handler, or NULL if all are in use.
tk_signal_handler *tk_stand_in_for(const struct tk_kernel_action *action);

// The reverse. NULL if `handler` is no stand-in.
const struct tk_kernel_action *tk_stand_in_action(tk_signal_handler *handler);

// Notes the mask with which the action's handler is about to run in `context`, and returns the real
// one that it needs.
uint64_t tk_stand_in_note_mask(const struct tk_kernel_action *action, int number,
			       const ucontext_t *context);
