// Gives each binary that a process has loaded one row in the profile, and its file to the namer.
#pragma once

#include "record/inside/image.h"

// The library for one of the agent's modules, or none if there is no such module.
tk_library_id tk_library_of_module(struct tk_recording *recording, const struct tk_image *image,
				   uint32_t module);

// The library for a file, however it was found. `build_id` is hexadecimal, or empty. It takes `fd`,
// which may be -1.
tk_library_id tk_library_of_file(struct tk_recording *recording, const char *path,
				 const char *build_id, int fd);

// Keeps the libraries that have been carried, and the newest. See record/flight/renewal.h.
void tk_libraries_carry(struct tk_recording *recording, struct tk_copier *carry);
