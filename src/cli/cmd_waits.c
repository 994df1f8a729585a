// tokay waits
#include "analysis/waits/wait_stats.h"
#include "cli/reporting.h"
#include "cli/warnings.h"
#include "report/waits.h"

static struct tokay_error *set_stacks(void *stacks, const struct argp_option *option,
				      const char *value)
{
	*(bool *)stacks = true;
	return NULL;
}

static const struct argp_option options[] = {
	{"stacks", TK_FIRST_LONG_KEY, NULL, 0, "Show the heaviest stack of each waiter and waker"},
	{0},
};
static const struct tk_option_group own = {.options = options, .set = set_stacks};

static struct tokay_error *run(struct tk_invocation *call)
{
	bool stacks = false;
	TK_TRY(tk_apply_options(call, &own, &stacks));
	TK_AUTO(reporting) struct tk_reporting job = {0};
	TK_TRY(tk_reporting_open(call, (struct tk_text_limits){.rows = 15}, &job));
	TK_TRY(tk_query_take_waits(&job.query));
	TK_TRY(tk_cli_query(job.profile, &job.query, &job.result));
	if (job.query.value && !tk_selection_ns_per_unit(job.result->selection))
		return tk_error_usage("--value: waits are measured in time, and '%s' is not one",
				      job.query.value);
	tk_cli_explain_empty(&job.query, job.result);
	tk_report_waits(&job.report, job.result, stacks);
	return NULL;
}

const struct tk_command tk_cmd_waits = {
	.name = "waits",
	.summary = "Rank what threads waited on, and say who ended the waits",
	.description = "Lists each lock, file, pipe, socket, child or thread with the time waited "
		       "on it, who waited, and who ended the waits: for a lock, its holder. It "
		       "counts blocked and idle time, unless --state names one of them.",
	.operands = "FILE",
	.groups = {&own, &tk_list_options, &tk_json_option, &tk_query_options},
	.examples = {{"tokay waits profile.tokay", "What held threads up"},
		     {"tokay waits profile.tokay --during request --stacks",
		      "What requests waited for, and where the holders let go"},
		     {"tokay waits profile.tokay --critical-path",
		      "The waits at the far end of the main thread's own"}},
	.run = run,
};
