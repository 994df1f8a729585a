// Unpacks the compressed parts of an ELF file.
#pragma once

#include "symbols/elf_file.h"

// Readies a file for libdw, which would inflate every debug section, slowly, and in older versions
// knows no zstd. This hides the sections that naming does not need, and unpacks the rest in place.
// False if one is damaged.
bool tk_unpack_dwarf(struct tk_elf_file *file);

// The small file of symbols that MiniDebugInfo embeds, or NULL. `file` may be NULL.
struct tk_elf_file *tk_unpack_mini_debug_info(const struct tk_elf_file *file);
