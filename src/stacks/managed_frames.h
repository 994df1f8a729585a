// Turns the frame keys of a runtime's frames (see wire/managed.h) into frames of the profile.
#pragma once

#include "profile/profile.h"
#include "stacks/jars.h"
#include "stacks/python_files.h"
#include "stacks/source_maps.h"
#include "wire/managed.h"

// What has been read from the files of scripts and jars, for one table of names. Zeroed, it is
// empty.
struct tk_script_files {
	pid_t pid; // Paths are as this process sees them. Keep it up to date.
	struct tk_source_maps source_maps;
	struct tk_python_files python;
	struct tk_jars jars;
};

void tk_script_files_release(struct tk_script_files *files);

// `table` is TK_NAMES_BYTES of names, which the program may have overwritten, or NULL.
tk_frame_id tk_managed_frame(struct tk_profile *profile, const uint64_t *table,
			     struct tk_script_files *files, uint64_t frame_key);

// The text of a name in such a table, or the empty string.
tk_string_id tk_managed_name(struct tk_profile *profile, const uint64_t *table, uint32_t number);
