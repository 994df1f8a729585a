// Runs a regular expression by backtracking, which back-references need.
#pragma once

#include "base/regex/program.h"

// The program must outlive it.
struct tk_backtracker *tk_backtracker_create(const struct tk_regex_program *program);
void tk_backtracker_destroy(struct tk_backtracker *backtracker);

// Each instruction is charged to `*steps_left`; once that is negative, the answer means nothing,
// and nor does any later one.
bool tk_backtracker_matches(struct tk_backtracker *backtracker, const char *name,
			    int64_t *steps_left);
