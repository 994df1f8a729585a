// Supplies a listing with source text and disassembly from this machine's files.
#pragma once

#include "report/listing.h"

// The lists end with NULL, may be NULL, and must outlive the supplier.
struct tk_supplier_options {
	const char *const
		*source_dirs; // Searched for each ending of a source's path, longest first.
	const char *const *symbol_dirs; // Searched for binaries, by build id.
	// Reads no source outside `source_dirs`, whatever the profile names and wherever links
	// lead.
	bool confined;
};

// It keeps what it reads, so make one for each listing to see later changes.
struct tk_code_supplier *tk_code_supplier_create(const struct tk_profile *profile,
						 const struct tk_supplier_options *options);
void tk_code_supplier_destroy(struct tk_code_supplier *supplier);
TK_DEFINE_AUTO(code_supplier, struct tk_code_supplier)
