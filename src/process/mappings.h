// The code that a process has mapped, as the kernel lists it.
#pragma once

#include <sys/types.h>

#include "base/alloc.h"
#include "process/binary_file.h"

#define TK_VDSO_NAME "[vdso]"

// A run of a process's code, as /proc/PID/maps lists it.
struct tk_mapping {
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	uint64_t device;
	uint64_t inode;
	uint64_t header;  // Where the start of the same file is mapped, or 0.
	uint64_t time_ns; // When it was mapped, on CLOCK_MONOTONIC; 0 if it was seen in /proc.
	uint32_t tag;     // For the caller of tk_address_space_add().
	bool is_shared;
	char *path; // NULL for code that the process generated.
};

typedef TK_ARRAY(struct tk_mapping) tk_mapping_list;

// Frees the paths too.
void tk_mappings_release(tk_mapping_list *mappings);
#define tk_auto_mappings tk_mappings_release

// By address; empty if the thread is gone or hidden.
tk_mapping_list tk_read_mappings(pid_t task);

// The same for the memory that can be written. A binary's variables have its `header` and `path`,
// even those that are not in its file. Other mappings have neither.
tk_mapping_list tk_read_data_mappings(pid_t task);

// The first that ends after `address`, or NULL.
const struct tk_mapping *tk_mappings_from(const tk_mapping_list *mappings, uint64_t address);

// The first mapping of code that ends after `address`, if there is one. Free its path.
bool tk_read_mapping_from(pid_t task, uint64_t address, struct tk_mapping *out);

bool tk_mappings_share_file(const struct tk_mapping *a, const struct tk_mapping *b);

// The file behind a mapping, or NULL. `task` is any live thread of the process, or 0.
struct tk_binary_file *tk_open_mapped_file(pid_t task, const struct tk_mapping *mapping);

// A file that holds the vDSO, or NULL. Every 64-bit process has the same one as the recorder.
struct tk_binary_file *tk_copy_vdso(void);
