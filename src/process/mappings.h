// The code that a process has mapped, as the kernel lists it.
#pragma once

#include "process/binaries.h"

#define TK_VDSO_NAME "[vdso]"

typedef TK_ARRAY(struct tk_mapping) tk_mapping_list;

// By address; empty if the thread is gone or hidden. Free each path, and the list.
tk_mapping_list tk_read_mappings(pid_t task);

bool tk_mappings_share_file(const struct tk_mapping *a, const struct tk_mapping *b);

// Takes off what the kernel adds to the path of a deleted file.
void tk_trim_deleted(char *path);

// A file that holds the vDSO, or -1. Every 64-bit process has the same one as the recorder.
int tk_copy_vdso(void);
