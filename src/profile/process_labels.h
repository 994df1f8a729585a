// Labels each process with what tells it apart from others that run the same program.
#pragma once

#include "profile/profile.h"

// Sets each process's `label`: the title that it set, or its name and one distinguishing argument,
// as in "cc1 parse.c", "java com.example.Main" and "python3 train.py".
void tk_profile_label_processes(struct tk_profile *profile);

// The label, or else the name. It may be empty.
TK_INLINE const char *tk_process_label(const struct tk_profile *profile, uint32_t process)
{
	const struct tk_process *row = &profile->processes.items[process];
	return tk_string(profile, row->label.i ? row->label : row->name);
}
