// Reads from Rust source what its DWARF leaves out.
#pragma once

#include <stdint.h>

// The name of the `fn` whose body has this line. Free it. NULL if the file is missing, was changed
// after `built_s` (Unix time), or has no such function.
char *tk_rust_enclosing_function(const char *path, uint32_t line, int64_t built_s);
