// How to leave a function of Go's, which has no .eh_frame.
#pragma once

#include "symbols/go_table.h"
#include "unwind/row.h"

// `address` is the ELF file's own. False if it is not in Go code.
bool tk_go_find_row(const struct tk_go_table *table, uint64_t address, struct tk_row *out);
