// The amount that a report's percentages are shares of.
#pragma once

#include "analysis/result.h"

// The result's total, unless gains and losses cancel in it. Then it is the total of the profile
// that was subtracted, if the file has that, and otherwise the sum of the gains and the losses
// without their signs. pprof does the same.
double tk_percent_base(const struct tk_result *result);
