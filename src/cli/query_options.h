// The query's flags, for every command that takes them.
#pragma once

#include "analysis/query.h"
#include "cli/command.h"

// Its settings are a struct tk_query.
extern const struct tk_option_group tk_query_options;

// For the group of a command that takes only some of them. `names` ends with NULL, and `room`,
// which is zeroed, has a place for each name and one more.
const struct argp_option *tk_pick_query_options(struct argp_option *room, const char *const *names);
TK_MUST_USE struct tokay_error *tk_set_query_option(void *query, const struct argp_option *option,
						    const char *value);
