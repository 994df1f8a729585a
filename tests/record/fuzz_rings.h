// The fuzz target of the recorder's reading of shared memory.
#pragma once

#include <stddef.h>
#include <stdint.h>

// The input is a run of steps, each of which writes a record or scribbles over a header.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
