// tokay threads
#include "cli/reporting.h"

static struct tokay_error *run(struct tk_invocation *call)
{
	TK_AUTO(reporting) struct tk_reporting job = {0};
	TK_TRY(tk_reporting_run(call, (struct tk_text_limits){.rows = 100}, &job));
	tk_report_threads(&job.report, job.result);
	return NULL;
}

const struct tk_command tk_cmd_threads = {
	.name = "threads",
	.summary = "List processes, pools and threads, with their time in each state",
	.description = "A thread is running on a CPU, ready for one, blocked on something that it "
		       "needs, or idle, waiting for work.",
	.operands = "FILE",
	.groups = {&tk_list_options, &tk_json_option, &tk_query_options},
	.examples = {{"tokay threads profile.tokay", "Every thread"},
		     {"tokay threads profile.tokay --search malloc", "Which threads allocate"}},
	.run = run,
};
