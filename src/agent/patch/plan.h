// The list of a binary's sites. Searching a large binary takes tens of milliseconds, so its list is
// kept in the recorder's folder for the next process that loads it.
#pragma once

#include <sys/stat.h>

#include "agent/patch/site.h"
#include "agent/system/elf_view.h"

// Zeroed, it is empty.
struct tk_patch_plan {
	struct tk_syscall_site *sites;
	uint32_t count;
	uint32_t capacity;
	bool incomplete; // The binary has a system call that cannot be intercepted.
	bool failed;     // There was no memory for the list.
};

void tk_patch_plan_make(const struct tk_elf_view *view, bool may_be_running,
			struct tk_patch_plan *plan);
void tk_patch_plan_release(struct tk_patch_plan *plan);

// A number that stands for the file as it is now.
uint64_t tk_file_identity(const struct stat *file);

// Whether searching it takes longer than reading its plan from a file.
bool tk_patch_plan_is_worth_keeping(const struct tk_elf_view *view);

// `file` is the binary's status, and `folder` the recorder's. Loading says whether it had the plan.
bool tk_patch_plan_load(const char *folder, const struct stat *file, struct tk_patch_plan *plan);
void tk_patch_plan_save(const char *folder, const struct stat *file,
			const struct tk_patch_plan *plan);
