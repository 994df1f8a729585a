// Tells apart inlined functions for which the DWARF has nothing but a short name.
//
// With `clang -g1` or Rust's `line-tables-only`, Parser::run and Writer::run are both just "run",
// with no file or line. Their code still has lines, and those say where each is defined.
#pragma once

#include "symbols/dwarf_names.h"

// Set `names` and `built_s`, and zero the rest.
struct tk_placer {
	struct tk_dwarf_names *names;
	int64_t built_s; // When the file with the DWARF was last changed, in Unix time.
	TK_ARRAY(struct tk_placed_function *) placed;
	struct tk_map by_name; // From a name and a file to the newest such row of `placed`.
	TK_ARRAY(const struct tk_source_function *) answers;
	struct tk_map known; // From a function that was asked about to its row of `answers`.
};

void tk_placer_release(struct tk_placer *placer);

// `function` is what the DWARF says of the inlined call `scope`, which is in `place`. Returns it as
// it is if its definition is known already or cannot be found. Calls in different units give the
// same function if their lines overlap.
const struct tk_source_function *tk_place_inlined(struct tk_placer *placer,
						  struct tk_dwarf_place *place, Dwarf_Die *scope,
						  const struct tk_source_function *function);
