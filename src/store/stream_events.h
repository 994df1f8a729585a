// Encodes and decodes the samples of streams, and frees.
#pragma once

#include "store/encode.h"

void tk_write_stream_events(struct tk_chunk_writer *writer, const struct tk_profile *profile);

// A block that names a thread that does not exist is marked malformed.
void tk_read_stream_samples(struct tk_profile *profile, struct tk_block *block);
void tk_read_frees(struct tk_profile *profile, struct tk_block *block);
