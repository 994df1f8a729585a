// Finds the option that made a query's result empty.
#pragma once

#include "analysis/result.h"

// A sentence without a capital or a full stop, such as "--focus parse leaves nothing of what
// --threads io keeps". NULL if `result`, which is that of `query`, is not empty. Free it.
char *tk_explain_empty(const struct tk_query *query, const struct tk_result *result);
