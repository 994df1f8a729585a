// Sentences about how well a profile was sampled and named. Free each; NULL means nothing to say.
#pragma once

#include "analysis/result.h"
#include "analysis/sampling.h"

// Why the rate reached is well below the rate asked for, and what that means for the times.
char *tk_explain_rate(const struct tk_profile *profile, const struct tk_sampling *sampling);

// Which libraries lack symbols, and how to get them.
char *tk_explain_unnamed(const struct tk_profile *profile);

// The same for a result, if 5% or more of its self cost is in functions without names.
char *tk_warn_of_unnamed(const struct tk_result *result);
