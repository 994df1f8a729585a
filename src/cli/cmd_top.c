// tokay top
#include "base/nearest.h"
#include "cli/reporting.h"

static struct tokay_error *set_order(void *order, const struct argp_option *option,
				     const char *value)
{
	return tk_parse_choice(value, tk_cost_orders, order);
}

static const struct argp_option options[] = {
	{"sort", TK_FIRST_LONG_KEY, "COST", 0, "Order by self (default) or total"},
	{0},
};
static const struct tk_option_group own = {.options = options, .set = set_order};

static struct tokay_error *run(struct tk_invocation *call)
{
	int order = TK_ORDER_SELF;
	TK_TRY(tk_apply_options(call, &own, &order));
	TK_AUTO(reporting) struct tk_reporting job = {0};
	TK_TRY(tk_reporting_run(call, (struct tk_text_limits){.rows = 30}, &job));
	tk_report_top(&job.report, job.result, (enum tk_cost_order)order);
	return NULL;
}

const struct tk_command tk_cmd_top = {
	.name = "top",
	.summary = "List the heaviest functions",
	.description = "A function's total counts each sample once, however often the function "
		       "recurs in it.",
	.operands = "FILE",
	.groups = {&own, &tk_list_options, &tk_json_option, &tk_query_options},
	.examples = {{"tokay top profile.tokay --limit 10", "The ten that cost most by themselves"},
		     {"tokay top profile.tokay --sort total --range 2s:3s",
		      "With their callees, in the third second"}},
	.run = run,
};
