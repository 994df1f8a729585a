// The query's flags, for every command that takes them.
#pragma once

#include "analysis/query.h"
#include "cli/command.h"

// Its settings are a struct tk_query.
extern const struct tk_option_group tk_query_options;
