// The fuzz target of the unwinder.
#pragma once

#include <stddef.h>
#include <stdint.h>

// The input is a byte that chooses where to start, then what is taken for a module's
// .eh_frame_hdr, its .eh_frame, its code and the stack, all at once.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
