// Judges the names in a symbol table.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The length of the source function's name: that of "parse" in "parse.isra.0.cold" or
// "parse@@V2".
size_t tk_symbol_stem_length(const char *name);

// Link-time optimisation numbers the static functions that share a name. 0 for any other.
uint32_t tk_symbol_private_number(const char *name);

// Whether it is a C++ or a Rust symbol.
bool tk_symbol_is_mangled(const char *name);

// Of two names for one function, whether users are likelier to know `a`.
bool tk_symbol_is_better_known(const char *a, const char *b);
