// Shows on a terminal how a long step is going. A step of under a second shows nothing.
#pragma once

enum tk_step {
	TK_STEP_READ,
	TK_STEP_ANALYSE,
	TK_STEP_WRITE,
};

// Starts a step, or goes on to the next one. `path` may be "-", and is NULL for an analysis.
void tk_progress_step(enum tk_step step, const char *path);
// Erases the line. It may be called at any time, and must be before the process forks.
void tk_progress_end(void);
// Until this is called, nothing is shown.
void tk_progress_allow(void);
// Nothing is shown from now on.
void tk_progress_forbid(void);
