// Names the code that has no symbol but can be named by what it jumps to, or what jumps to it.
#pragma once

#include "symbols/symbol_table.h"

// `file` holds the code. Both must outlive the result.
struct tk_stubs *tk_stubs_create(const struct tk_elf_file *file, struct tk_symbol_table *symbols);
void tk_stubs_destroy(struct tk_stubs *stubs);

// "memcpy@plt", if `address` is in a PLT; otherwise NULL.
const struct tk_source_function *tk_stubs_find_plt(struct tk_stubs *stubs, uint64_t address);

// The exported function of the vDSO that hands its work over to the one at `start`, or NULL.
const struct tk_source_function *tk_stubs_find_vdso_entry(struct tk_stubs *stubs, uint64_t start);
