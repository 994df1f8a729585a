// Turns DWARF entries into functions and source paths. Results last until the release.
#pragma once

#include "base/map.h"
#include "symbols/dwarf_index.h"
#include "symbols/symbol_table.h"

// Set `symbols`, and zero the rest.
struct tk_dwarf_names {
	struct tk_symbol_table *symbols;
	struct tk_map known; // From where libdw keeps an entry or a path, to a row of `answers`.
	TK_ARRAY(const void *) answers;
	struct tk_arena arena;
};

void tk_dwarf_names_release(struct tk_dwarf_names *names);

// The function that one of the place's scopes is a copy of. NULL if it has no name.
const struct tk_source_function *tk_dwarf_function(struct tk_dwarf_names *names,
						   struct tk_dwarf_place *place, Dwarf_Die *scope);

// The path in an attribute such as DW_AT_call_file, or NULL.
const char *tk_dwarf_file(struct tk_dwarf_names *names, struct tk_dwarf_place *place,
			  Dwarf_Die *die, unsigned attribute);

// A path from the unit `root`'s list of files, in the one form that all units share; or NULL.
const char *tk_dwarf_numbered_file(struct tk_dwarf_names *names, Dwarf_Die *root, uint64_t number);

// 0 if the entry, and those that it stands for, lack the attribute.
uint32_t tk_dwarf_number(Dwarf_Die *die, unsigned attribute);
