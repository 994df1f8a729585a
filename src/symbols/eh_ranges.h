// Where functions start and end, by .eh_frame, which stripping leaves in place.
#pragma once

#include "symbols/elf_file.h"
#include "symbols/ranges.h"

// Adds a range for each function, and sorts.
void tk_read_eh_ranges(const struct tk_elf_file *file, struct tk_ranges *out);
