// Tells apart inlined functions for which the DWARF has nothing but a short name.
//
// With `clang -g1` or Rust's `line-tables-only`, Parser::run and Writer::run are both just "run",
// with no file or line. Their code still has lines, and those say where each is defined.
#pragma once

#include "symbols/dwarf_names.h"

// Gives the function of the inlined call `scope`, which is in `place`. Calls in different units
// give the same function if their lines overlap. NULL if its code has no lines.
const struct tk_source_function *tk_place_inlined(struct tk_dwarf_names *names,
						  struct tk_dwarf_place *place, Dwarf_Die *scope,
						  const char *name);
