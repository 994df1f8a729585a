// The calls and source lines at an address, by DWARF.
#pragma once

#include "symbols/search.h"
#include "symbols/symbol_table.h"

typedef TK_ARRAY(struct tk_call) tk_call_list;

// NULL if `file` has no DWARF, or none that can be trusted. The arguments must outlive the result.
struct tk_debug_info *tk_debug_info_create(struct tk_symbol_search *search,
					   struct tk_elf_file *file,
					   struct tk_symbol_table *symbols);
void tk_debug_info_destroy(struct tk_debug_info *info);

// Appends the function at `address` and then the calls inlined there, or nothing. Where only the
// line is known, the one call has no function.
void tk_debug_info_find(struct tk_debug_info *info, uint64_t address, tk_call_list *out);

// The file that dwz split off, or NULL. `info` may be NULL.
const struct tk_elf_file *tk_debug_info_shared_file(const struct tk_debug_info *info);
