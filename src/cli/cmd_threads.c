// tokay threads
#include "base/nearest.h"
#include "cli/reporting.h"

static struct tokay_error *set_order(void *order, const struct argp_option *option,
				     const char *value)
{
	const char *orders[TK_THREAD_ORDERS + 1] = {
		[TK_THREADS_BY_TOTAL] = "total",
		[TK_THREADS_BY_NAME] = "name",
		[TK_THREADS_BY_START] = "start",
	};
	memcpy(orders, tk_state_names, sizeof tk_state_names);
	return tk_parse_choice(value, orders, order);
}

static const struct argp_option options[] = {
	{"sort", TK_FIRST_LONG_KEY, "COLUMN", 0,
	 "Order by start (default), running, ready, blocked, idle, total or name"},
	{0},
};
static const struct tk_option_group own = {.options = options, .set = set_order};

static struct tokay_error *run(struct tk_invocation *call)
{
	int order = TK_THREADS_BY_START;
	TK_TRY(tk_apply_options(call, &own, &order));
	TK_AUTO(reporting) struct tk_reporting job = {0};
	TK_TRY(tk_reporting_run(call, (struct tk_text_limits){.rows = 100}, &job));
	tk_report_threads(&job.report, job.result, (enum tk_thread_order)order);
	return NULL;
}

const struct tk_command tk_cmd_threads = {
	.name = "threads",
	.summary = "List processes, pools and threads, with their time in each state",
	.description =
		"A thread is running on a CPU, ready for one, blocked on something that it "
		"needs, or idle, waiting for work. In order of start, each process is under its "
		"parent; its times leave out its children's.",
	.operands = "FILE",
	.groups = {&own, &tk_list_options, &tk_json_option, &tk_query_options},
	.examples = {{"tokay threads profile.tokay",
		      "The process tree, with commands and exit statuses"},
		     {"tokay threads profile.tokay --sort running --limit 10",
		      "What used most CPU time"},
		     {"tokay threads profile.tokay --search malloc", "Which threads allocate"}},
	.run = run,
};
