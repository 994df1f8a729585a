// Provides a listing with source text and disassembly from this machine's files.
#pragma once

#include "code/source.h"
#include "report/listing.h"

// It keeps what it reads, so make one for each listing to see later changes.
struct tk_source_provider *tk_source_provider_create(const struct tk_profile *profile,
						     const struct tk_source_options *options);
void tk_source_provider_destroy(struct tk_source_provider *provider);
TK_DEFINE_AUTO(source_provider, struct tk_source_provider)
