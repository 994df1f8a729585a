// Tells a profile's warnings on standard error, in a few lines however many there are.
#pragma once

#include "analysis/result.h"

// The first few, and a count of the rest. `path` is the file that holds them, or NULL if each
// names its own.
void tk_cli_tell_warnings(const struct tk_profile *profile, const char *path);

// The same, but only their count for a whole recording, whose maker was told them already.
void tk_cli_recall_warnings(const struct tk_profile *profile, const char *path);

// If the result is empty, says which option made it so, unless its selection has warned already.
void tk_cli_explain_empty(const struct tk_query *query, const struct tk_result *result);
