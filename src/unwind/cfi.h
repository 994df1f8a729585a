// Runs an FDE's call frame instructions, to get the row for one address.
#pragma once

#include "unwind/fde.h"
#include "unwind/row.h"

bool tk_cfi_find_row(const struct tk_fde *fde, uint64_t address, struct tk_row *out);

// The first address whose CFA counts from the frame pointer, with its row; 0 if there is none.
uint64_t tk_cfi_find_frame_setup(const struct tk_fde *fde, struct tk_row *out);
