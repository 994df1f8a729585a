// Opens a profile for a command: any format, with readable names, categories and pools.
#pragma once

#include "analysis/result.h"

// `path` may be "-". Of the query, which may be NULL, only --no-demangle matters here. The
// profile's warnings go to standard error.
TK_MUST_USE struct tokay_error *tk_cli_load(const char *path, const struct tk_query *query,
					    struct tk_profile **out);
// For a command that shows those warnings itself.
TK_MUST_USE struct tokay_error *tk_cli_load_silently(const char *path, const struct tk_query *query,
						     struct tk_profile **out);

// tk_result_create(), with the selection's warnings on standard error.
TK_MUST_USE struct tokay_error *tk_cli_query(const struct tk_profile *profile,
					     const struct tk_query *query, struct tk_result **out);

void tk_cli_show_warnings(const struct tk_selection *selection);
