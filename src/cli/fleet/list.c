// tokay fleet list
#include "fleet/list.h"

#include "cli/fleet/options.h"
#include "cli/reporting.h"
#include "cli/terminal.h"

enum {
	USUAL_ROWS = 40,
};

static struct tokay_error *run(struct tk_invocation *call)
{
	struct tk_report report = {
		.out = call->out,
		.style = {tk_terminal_colour(STDOUT_FILENO), tk_terminal_width(STDOUT_FILENO)}};
	TK_TRY(tk_apply_options(call, &tk_json_option, &report));
	report.limit = report.json ? TK_NO_LIMIT : USUAL_ROWS;
	TK_TRY(tk_apply_options(call, &tk_list_options, &report));
	TK_AUTO(fleet_filter) struct tk_fleet_filter filter = {0};
	TK_TRY(tk_apply_options(call, &tk_filter_options, &filter));
	TK_AUTO(fleet) struct tk_fleet *fleet = NULL;
	TK_TRY(tk_cli_fleet(call, &fleet));
	return tk_fleet_list(fleet, &filter, &report);
}

const struct tk_command tk_cmd_fleet_list = {
	.name = "fleet list",
	.summary = "List the stored recordings",
	.description = "With the same options, tokay fleet pull sums just these.",
	.groups = {&tk_list_options, &tk_json_option, &tk_filter_options, &tk_server_options},
	.examples = {{"tokay fleet list --since 1h", "The last hour's"},
		     {"tokay fleet list --tag service=api --json", "One service's, for a script"}},
	.run = run,
};
