// The binaries loaded in this process, learnt one by one as walks reach them.
//
// A module's number is never used again, even for a library loaded later at the same address, so
// neither cached rules nor the recorder's names can go stale.
#pragma once

#include "unwind/target.h"

// The module that holds `address` right now, made known to the recorder. Safe in a handler.
const struct tk_unwind_module *tk_module_at(uintptr_t address);

// Makes sure that this session's recorder can read a code from an earlier session. Returns it.
uint64_t tk_module_share_code(uint64_t code);

// The code of the agent's own address 0.
uint64_t tk_modules_own_base(void);

bool tk_modules_are_unloading(void);
