// tokay butterfly
#include "cli/reporting.h"
#include "cli/warnings.h"

static struct tokay_error *run(struct tk_invocation *call)
{
	TK_AUTO(reporting) struct tk_reporting job = {0};
	TK_TRY(tk_reporting_open(call, (struct tk_text_limits){.depth = 5, .min_percent = 2},
				 &job));
	TK_AUTO(analysis) struct tk_analysis *analysis = tk_analysis_create(job.profile);
	TK_AUTO(butterfly) struct tk_butterfly *butterfly = NULL;
	TK_TRY(tk_butterfly_create(analysis, &job.query, call->operands[1], &butterfly));
	tk_cli_show_warnings(butterfly->callees_result->selection);
	tk_cli_explain_empty(&job.query, butterfly->whole_result);
	tk_report_butterfly(&job.report, butterfly);
	return NULL;
}

const struct tk_command tk_cmd_butterfly = {
	.name = "butterfly",
	.summary = "Show a function's callers above it and its callees below",
	.description = "Both trees start at the function's outermost call in each sample. "
		       "--min-percent is of the function's total.",
	.operands = "FILE FUNCTION",
	.groups = {&tk_tree_options, &tk_json_option, &tk_query_options},
	.examples = {{"tokay butterfly profile.tokay malloc", "Who allocates, and what it costs"},
		     {"tokay butterfly profile.tokay parse --depth 2",
		      "Direct callers and callees only"}},
	.run = run,
};
