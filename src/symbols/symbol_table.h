// The functions in ELF symbol tables, by address and by name.
#pragma once

#include "base/arena.h"
#include "symbols/elf_file.h"
#include "symbols/function.h"
#include "symbols/ranges.h"

// Reads the tables of `files`, any of which may be NULL, and which must outlive it.
struct tk_symbol_table *tk_symbol_table_create(const struct tk_elf_file *const *files,
					       size_t count);
void tk_symbol_table_destroy(struct tk_symbol_table *table);

// The function whose symbol holds `address`, or NULL. Answers last as long as the table.
const struct tk_source_function *tk_symbol_table_find(struct tk_symbol_table *table,
						      uint64_t address);

// The same for symbols with no size, which assembly often has. `unwound` is the address's range in
// .eh_frame, or NULL.
const struct tk_source_function *tk_symbol_table_find_label(struct tk_symbol_table *table,
							    uint64_t address,
							    const struct tk_range *unwound);

// The name that users know for a function with an internal one: "read" for "__GI___libc_read".
// Otherwise `name` itself.
const char *tk_symbol_table_known_name(struct tk_symbol_table *table, const char *name);

// An address in the one function that has this name; 0 if none or several have it.
uint64_t tk_symbol_table_address_of(struct tk_symbol_table *table, const char *name);

// The extent of every symbol that has a size.
const struct tk_ranges *tk_symbol_table_ranges(const struct tk_symbol_table *table);
