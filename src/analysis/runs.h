// Several runs of one program, which a diff takes as one side.
#pragma once

#include "analysis/result.h"

struct tk_runs {
	struct tk_analysis *all; // Of the runs merged into one profile.
	// Of each run alone, numbered as in `all`: a function or stack is the same in each. Empty
	// if there is only one run.
	TK_ARRAY(struct tk_analysis *) each;

	struct tk_profile *profile;
	struct tk_profile *views; // For each run, `profile` without the other runs' samples.
	const char *first_name;
	struct tk_merger *merger;
	TK_ARRAY(size_t) thread_ends; // For each run, one past its last thread in `profile`.
};

// Start it zeroed. TK_AUTO(runs) calls this.
void tk_runs_release(struct tk_runs *runs);
#define tk_auto_runs tk_runs_release

// Takes over a finished profile. `name` is for warnings, and must last until tk_runs_finish().
TK_MUST_USE struct tokay_error *tk_runs_add(struct tk_runs *runs, struct tk_profile *profile,
					    const char *name);
// Fills `all` and `each`. Call it once, after at least one run.
TK_MUST_USE struct tokay_error *tk_runs_finish(struct tk_runs *runs);
