// tokay tree
#include "cli/reporting.h"

static struct tokay_error *run(struct tk_invocation *call)
{
	TK_AUTO(reporting) struct tk_reporting job = {0};
	TK_TRY(tk_reporting_run(call, (struct tk_text_limits){.depth = 200, .min_percent = 1},
				&job));
	tk_report_tree(&job.report, job.result);
	return NULL;
}

const struct tk_command tk_cmd_tree = {
	.name = "tree",
	.summary = "Print the call tree",
	.description =
		"Total is the cost of a call with all that it calls; self is its own. Text hides "
		"the nodes under 1% and below 200 levels, unless told otherwise.",
	.operands = "FILE",
	.groups = {&tk_tree_options, &tk_json_option, &tk_query_options},
	.examples = {{"tokay tree profile.tokay", "Where the CPU time goes"},
		     {"tokay tree profile.tokay --invert --depth 4",
		      "The hottest functions, and who calls them"},
		     {"tokay tree profile.tokay --focus parse",
		      "What happens under parse, however it was reached"},
		     {"tokay tree profile.tokay --state blocked --by thread",
		      "What each thread waits for"},
		     {"tokay tree profile.tokay --during Jank --state all",
		      "What held up the event loop"}},
	.run = run,
};
