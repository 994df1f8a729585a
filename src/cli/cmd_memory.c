// tokay memory
#include "cli/reporting.h"
#include "report/memory.h"

static const struct argp_option *make_options(void)
{
	static struct argp_option options[9];
	return tk_pick_query_options(
		options, (const char *const[]){"threads", "range", "during", "outside", "merge",
					       "search", "no-demangle", "short-names", NULL});
}

static const struct tk_option_group query_options = {
	.title = "Query", .make_options = make_options, .set = tk_set_query_option};

static struct tokay_error *set_heap(void *settings, const struct argp_option *option,
				    const char *name)
{
	*(const char **)settings = name;
	return NULL;
}

static const struct argp_option heap_option[] = {
	{"heap", TK_FIRST_LONG_KEY, "NAME", 0,
	 "Count one heap alone, such as malloc, mmap or Java"},
	{0},
};
static const struct tk_option_group own = {.options = heap_option, .set = set_heap};

static struct tokay_error *run(struct tk_invocation *call)
{
	const char *heap = NULL;
	TK_TRY(tk_apply_options(call, &own, &heap));
	TK_AUTO(reporting) struct tk_reporting job = {.lists_warnings = true};
	TK_TRY(tk_apply_options(call, &query_options, &job.query));
	TK_TRY(tk_reporting_open(call, (struct tk_text_limits){.rows = 5}, &job));
	TK_AUTO(memory_summary) struct tk_memory_summary *summary = NULL;
	TK_TRY(tk_memory_summary_create(job.profile, &job.query, heap, job.report.limit, &summary));
	tk_cli_show_warnings(summary->selection);
	tk_report_memory(&job.report, summary, call->operands[0]);
	return NULL;
}

const struct tk_command tk_cmd_memory = {
	.name = "memory",
	.summary = "Show memory over time, its peak, leaks and churn",
	.description = "Plots each process's resident size and heap. For a recording made with "
		       "--memory, or "
		       "another tool's heap profile, it lists the functions that held the peak, "
		       "those whose "
		       "blocks were never freed, and those with the most short-lived blocks.",
	.operands = "FILE",
	.groups = {&own, &tk_list_options, &tk_json_option, &query_options},
	.examples = {{"tokay memory profile.tokay", "Who uses the memory"},
		     {"tokay memory profile.tokay --range 10s:50s", "What grew after the warm-up"},
		     {"tokay memory profile.tokay --merge new_node", "Charge a wrapper's callers"}},
	.run = run,
};
