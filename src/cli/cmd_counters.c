// tokay counters
#include "cli/reporting.h"

static const struct argp_option *make_options(void)
{
	static struct argp_option options[3];
	return tk_pick_query_options(options, (const char *const[]){"threads", "range", NULL});
}

static const struct tk_option_group query_options = {
	.title = "Query", .make_options = make_options, .set = tk_set_query_option};

static struct tokay_error *run(struct tk_invocation *call)
{
	TK_AUTO(reporting) struct tk_reporting job = {0};
	TK_TRY(tk_apply_options(call, &query_options, &job.query));
	TK_TRY(tk_reporting_open(call, (struct tk_text_limits){.rows = 100}, &job));
	TK_AUTO(selection) struct tk_selection *selection = NULL;
	TK_TRY(tk_selection_create(job.profile, &job.query, &selection));
	tk_cli_show_warnings(selection);
	tk_report_counters(&job.report, selection);
	return NULL;
}

const struct tk_command tk_cmd_counters = {
	.name = "counters",
	.summary = "Show how memory, I/O and other counters changed",
	.description =
		"A counter belongs to a process, which --threads chooses by any of its threads.",
	.operands = "FILE",
	.groups = {&tk_list_options, &tk_json_option, &query_options},
	.examples = {{"tokay counters profile.tokay --range 5s:60s", "What grew after the start"}},
	.run = run,
};
