// The options that the fleet commands share, with each other and with `tokay record --push`.
#pragma once

#include "cli/command.h"
#include "fleet/filter.h"
#include "fleet/spool.h"

extern const struct tk_option_group tk_server_options;
extern const struct tk_option_group tk_label_options;  // For a struct tk_push_options.
extern const struct tk_option_group tk_filter_options; // For a struct tk_fleet_filter.
extern const struct tk_option_group tk_spool_options;
extern const struct tk_option_group tk_spool_folder_option; // --spool alone.

// These take the options, and else the environment. Neither connects yet.
TK_MUST_USE struct tokay_error *tk_cli_fleet(const struct tk_invocation *call,
					     struct tk_fleet **out);
TK_MUST_USE struct tokay_error *tk_cli_spool(const struct tk_invocation *call,
					     struct tk_fleet *fleet, struct tk_spool **out);
