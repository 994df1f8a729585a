// Redirects the sites of a loaded binary to trampolines, which lead to syscalls/interceptors.h.
#pragma once

#include "agent/patch/plan.h"
#include "wire/obstacle.h"

// The memory that holds one binary's trampolines.
struct tk_trampolines {
	uint8_t *start;
	size_t size;
};

// Code in this process.
struct tk_code_range {
	uintptr_t start;
	uintptr_t end;
	uintptr_t bias; // From ELF addresses to these.
	int protection;
	bool may_be_running;
};

// Patches those of the plan's sites that lie in `code`, using them up. Unless it returns
// TK_OBSTACLE_NONE, some system call there will go unseen.
enum tk_obstacle tk_patch(struct tk_patch_plan *plan, const struct tk_code_range *code,
			  struct tk_trampolines *out);

// Call it once their binary is unmapped.
void tk_trampolines_release(struct tk_trampolines *trampolines);
