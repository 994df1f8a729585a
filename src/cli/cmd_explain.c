// tokay explain
#include "cli/reporting.h"
#include "report/explain.h"

static const struct argp_option *make_options(void)
{
	static struct argp_option options[7];
	return tk_pick_query_options(options,
				     (const char *const[]){"threads", "range", "during", "outside",
							   "no-demangle", "short-names", NULL});
}

static const struct tk_option_group query_options = {
	.title = "Query", .make_options = make_options, .set = tk_set_query_option};

static struct tokay_error *run(struct tk_invocation *call)
{
	TK_AUTO(reporting) struct tk_reporting job = {0};
	TK_TRY(tk_apply_options(call, &query_options, &job.query));
	TK_TRY(tk_reporting_open(call, (struct tk_text_limits){0}, &job));
	TK_AUTO(analysis) struct tk_analysis *analysis = tk_analysis_create(job.profile);
	TK_AUTO(findings) struct tk_findings *findings = NULL;
	TK_TRY(tk_findings_create(analysis, &job.query, &findings));
	tk_cli_show_warnings(findings->running->selection);
	tk_report_explain(&job.report, findings, call->operands[0]);
	return NULL;
}

const struct tk_command tk_cmd_explain = {
	.name = "explain",
	.summary = "Say what stands out in a profile, and where to look next",
	.description = "It looks for hot code of the program's own, costly waits and their "
		       "holders, a deadlock, jank, memory that "
		       "grows, a pool that is starved or idle, and time spent waiting for a CPU. "
		       "Each finding comes with the command that shows it.",
	.operands = "FILE",
	.groups = {&tk_json_option, &query_options},
	.examples = {{"tokay explain profile.tokay", "Where to start"},
		     {"tokay explain profile.tokay --range 10s:", "After the warm-up"}},
	.run = run,
};
