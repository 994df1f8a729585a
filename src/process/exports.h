// Rescues the names of a library whose file is gone, from the memory of a process that has it
// loaded.
#pragma once

#include "process/binary_file.h"
#include "process/elf_image.h"

// Makes an ELF file of the library's dynamic symbols, build id and unwind tables. The names of
// functions that it does not export are never loaded. NULL if it has no dynamic symbols.
struct tk_binary_file *tk_rescue_exports(const struct tk_elf_image *image,
					 const struct tk_elf_source *memory);
