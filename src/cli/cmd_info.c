// tokay info
#include "cli/reporting.h"

static struct tokay_error *run(struct tk_invocation *call)
{
	TK_AUTO(reporting) struct tk_reporting job = {.lists_warnings = true};
	TK_TRY(tk_reporting_run(call, (struct tk_text_limits){.rows = 20}, &job));
	tk_report_info(&job.report, job.result);
	return NULL;
}

const struct tk_command tk_cmd_info = {
	.name = "info",
	.summary = "Say what a profile holds, and what was lost, cut or left unnamed",
	.operands = "FILE",
	.groups = {&tk_list_options, &tk_json_option, &tk_query_options},
	.examples = {{"tokay info profile.tokay", "Check a recording before you trust it"}},
	.run = run,
};
