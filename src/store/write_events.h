// Encodes all the samples, markers and counter points that a profile holds.
#pragma once

#include "store/chunk.h"

void tk_write_events(struct tk_chunk_writer *writer, const struct tk_profile *profile);
