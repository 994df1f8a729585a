// A path of the agent that LD_PRELOAD can hold.
#pragma once

#include "base/error.h"

// Free the path.
TK_MUST_USE struct tokay_error *tk_preloadable_agent(char **out);
