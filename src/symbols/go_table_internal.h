// What Go's table says is at an address. Only this folder asks that; unwinders use go_table.h.
#pragma once

#include "symbols/debug_info.h"
#include "symbols/go_table.h"

// Appends the function at `address`, then the calls inlined into it, which are read from `fd`. What
// they point to lasts until the next call.
void tk_go_table_resolve(struct tk_go_table *table, int fd, uint64_t address, tk_call_list *calls);
