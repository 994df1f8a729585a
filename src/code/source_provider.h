// Provides a listing with source text and disassembly from this machine's files.
#pragma once

#include "report/listing.h"

// The lists end with NULL, may be NULL, and must outlive the provider.
struct tk_source_options {
	const char *const
		*source_dirs; // Searched for each ending of a source's path, longest first.
	const char *const *symbol_dirs; // Searched for binaries, by build id.
	// Reads no source outside `source_dirs`, whatever the profile names and wherever links
	// lead.
	bool confined;
};

// It keeps what it reads, so make one for each listing to see later changes.
struct tk_source_provider *tk_source_provider_create(const struct tk_profile *profile,
						     const struct tk_source_options *options);
void tk_source_provider_destroy(struct tk_source_provider *provider);
TK_DEFINE_AUTO(source_provider, struct tk_source_provider)
