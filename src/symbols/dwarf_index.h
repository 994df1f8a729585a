// Finds the DWARF entries that describe an address. It reads a compilation unit, and then a
// function's inlined calls, only when an address first falls in them.
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

#include "symbols/elf_file.h"
#include "symbols/line_table.h"

// `dwarf` reads `file`.
struct tk_dwarf_index *tk_dwarf_index_create(Dwarf *dwarf, const struct tk_elf_file *file);
void tk_dwarf_index_destroy(struct tk_dwarf_index *index);

struct tk_dwarf_place {
	struct tk_dwarf_unit *unit;
	Dwarf_Die root;             // The unit's entry that has the line table.
	bool lacks_split_file;      // The unit's .dwo file is missing, or from another build.
	const struct tk_line *line; // May be NULL.
	TK_ARRAY(Dwarf_Die) scopes; // Innermost inlined call first, function last. May be empty.
};

// False if no unit holds `address`. `out` may be used again, and its `scopes` are the caller's.
bool tk_dwarf_index_find(struct tk_dwarf_index *index, uint64_t address,
			 struct tk_dwarf_place *out);

// The entry that a copy or an inlined call of a function was made from; or the entry itself.
Dwarf_Die tk_dwarf_origin(Dwarf_Die *die);

// An address in the unit's out-of-line copy of a function, or 0.
uint64_t tk_dwarf_unit_copy_address(const struct tk_dwarf_unit *unit, const Dwarf_Die *origin);

const struct tk_line_table *tk_dwarf_unit_lines(const struct tk_dwarf_unit *unit);
