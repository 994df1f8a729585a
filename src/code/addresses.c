// Converts a frame's address to an ELF virtual address. Each profiler uses another base.
#include "code/addresses.h"

static bool is_format(const struct tk_profile *profile, const char *name)
{
	return !strcmp(tk_string(profile, profile->format), name);
}

uint64_t tk_virtual_address(const struct tk_profile *profile, tk_library_id library,
			    struct tk_binary *binary, uint64_t address)
{
	if (tk_library(profile, library)->file_offsets)
		return tk_binary_address_of_offset(binary, address);
	uint64_t base = tk_binary_base_address(binary);
	if (is_format(profile, "gecko") || is_format(profile, "firefox"))
		return base + address;
	// pprof's are file offsets, except in an executable that is not position-independent.
	if (is_format(profile, "pprof") && (!base || address < base))
		return tk_binary_address_of_offset(binary, address);
	return address;
}

bool tk_has_raw_return_addresses(const struct tk_profile *profile)
{
	return is_format(profile, "gecko");
}
