// Runs the recorder as a helper process, which the program does not see as a child.
#pragma once

#include "wire/settings.h"

// The program's arguments, for the recording's description.
extern char *const *tk_command;

// `options` are those of `tokay record`, and end with NULL. Returns an error, or NULL once the
// helper is waiting for an agent with these settings.
const char *tk_helper_start(const char *const *options, struct tk_settings *out);

// Call it once the helper has been told to stop, or could not be.
void tk_helper_collect(void);
