// Profilers count a library's addresses from different places.
#pragma once

#include "profile/profile.h"
#include "symbols/binary.h"

// The ELF virtual address that one of the profile's addresses in `library` stands for, or
// TK_NO_ADDRESS if that cannot be told.
uint64_t tk_virtual_address(const struct tk_profile *profile, tk_library_id library,
			    struct tk_binary *binary, uint64_t address);

// Whether its callers' frames hold return addresses as they are, and not less one.
bool tk_has_raw_return_addresses(const struct tk_profile *profile);
