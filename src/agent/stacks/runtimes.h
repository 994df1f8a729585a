// The runtimes in this process. Each binary is searched for one when a walk first comes to it.
#pragma once

#include "agent/session/modules.h"
#include "runtimes/runtime.h"

// Whether any has been found.
extern _Atomic bool tk_has_runtimes;

// Looks for runtimes in a module, and returns whether it found one. It may map memory, and may be
// called from a signal handler.
bool tk_runtimes_search(struct tk_module *module);

// Opens a runtime that `is_opened_by_hook`, in the binary that holds `address`. Call it once in
// each session. NULL if its frames cannot be walked, in which case the user gets a warning.
struct tk_runtime *tk_runtimes_open(const struct tk_runtime_kind *kind, const void *address);

// The runtimes that take part in one walk. Their binaries stay mapped until they are released.
struct tk_held_runtimes {
	struct tk_runtime *each[TK_MAX_RUNTIMES]; // In the order of tk_runtime_kinds, or NULL.
	struct tk_module *modules[TK_MAX_RUNTIMES];
};

void tk_runtimes_hold(struct tk_held_runtimes *held);
void tk_runtimes_release(const struct tk_held_runtimes *held);

// If the address is in a runtime's own lock, the thread that holds it. Otherwise 0.
int32_t tk_runtimes_lock_holder(const void *address);

// The table that this process's managed frame keys point into, or NULL.
const uint64_t *tk_runtimes_name_table(void);
