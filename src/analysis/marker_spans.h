// --during and --outside: narrows each thread's times by its own markers.
#pragma once

#include "analysis/selection.h"

TK_MUST_USE struct tokay_error *tk_selection_narrow(struct tk_selection *selection,
						    const struct tk_transform *transform);
