// Starts, pauses, saves and stops recordings.
#pragma once

// As tokay_start(), with the options of `tokay record`, which end with NULL.
const char *tk_start_with(const char *const *options);

// In a child of fork.
void tk_control_reset(void);

// Completes the file of a recording that this process started.
void tk_control_finish(void);
