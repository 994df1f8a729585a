// tokay diff
#include "base/log.h"
#include "base/nearest.h"
#include "base/units.h"
#include "cli/progress.h"
#include "cli/reporting.h"

enum {
	OPTION_ABSOLUTE = TK_FIRST_LONG_KEY,
	OPTION_TREE,
	OPTION_SORT,
	OPTION_FAIL_ABOVE,
};

enum {
	STATUS_ROSE = 3,
};

struct settings {
	bool absolute;
	bool as_tree;
	int order;
	double fail_above; // Negative if not given.
};

static struct tokay_error *read_percent(const char *text, double *out)
{
	size_t length = strlen(text);
	TK_AUTO(free) char *number = tk_strndup(text, length - (length && text[length - 1] == '%'));
	return tk_parse_number(number, 0, 1e6, out);
}

static struct tokay_error *set_option(void *context, const struct argp_option *option,
				      const char *value)
{
	struct settings *settings = context;
	if (option->key == OPTION_SORT)
		return tk_parse_choice(value, tk_cost_orders, &settings->order);
	if (option->key == OPTION_FAIL_ABOVE)
		return read_percent(value, &settings->fail_above);
	*(option->key == OPTION_TREE ? &settings->as_tree : &settings->absolute) = true;
	return NULL;
}

static const struct argp_option options[] = {
	{"absolute", OPTION_ABSOLUTE, NULL, 0, "Compare time, not shares of each total"},
	{"tree", OPTION_TREE, NULL, 0, "Show the call tree, not a list; --invert does so too"},
	{"sort", OPTION_SORT, "COST", 0, "List by self (default) or total"},
	{"fail-above", OPTION_FAIL_ABOVE, "P", 0,
	 "Exit with 3 if a function rises beyond noise, by over P% of the total"},
	{0},
};
static const struct tk_option_group own = {.options = options, .set = set_option};

static struct tokay_error *find_rise(const struct tk_diff_view *view, double limit)
{
	enum tk_cost_order cost = TK_ORDER_SELF;
	const struct tk_diff_entry *worst = tk_diff_worst(&view->functions, cost);
	if (!worst || worst->self.percent <= limit)
		worst = tk_diff_worst(&view->functions, cost = TK_ORDER_TOTAL);
	if (limit < 0 || !worst || tk_diff_change(worst, cost)->percent <= limit)
		return NULL;
	return tk_error("%s rose by %.3g%% of the total%s, which is over %g%%",
			tk_diff_function(view->diff, worst->function).name,
			tk_diff_change(worst, cost)->percent,
			cost == TK_ORDER_TOTAL ? " with what it calls" : "", limit);
}

static void show_warnings(const struct tk_diff *diff, char *const paths[TK_SIDES])
{
	for (int side = 0; side < TK_SIDES; side++) {
		const struct tk_result *result = tk_diff_result(diff, side);
		for (size_t i = 0; i < result->selection->warnings.count; i++)
			tk_log(TK_LOG_WARNING, "%s: %s", paths[side],
			       result->selection->warnings.items[i]);
		if (!result->leaf_count)
			tk_log(TK_LOG_WARNING, "%s: no samples to compare", paths[side]);
	}
}

static struct tokay_error *run(struct tk_invocation *call)
{
	struct settings settings = {.fail_above = -1};
	TK_TRY(tk_apply_options(call, &own, &settings));
	if (!strcmp(call->operands[0], "-") && !strcmp(call->operands[1], "-"))
		return tk_error_usage("only one of the profiles can be standard input");
	TK_AUTO(reporting) struct tk_reporting job = {0};
	TK_TRY(tk_reporting_open(
		call, (struct tk_text_limits){.rows = 20, .depth = 200, .min_percent = 1}, &job));
	TK_AUTO(profile) struct tk_profile *later = NULL;
	TK_TRY(tk_cli_load(call->operands[1], &job.query, &later));
	tk_progress_step(TK_STEP_ANALYSE, NULL);

	TK_AUTO(analysis) struct tk_analysis *before = tk_analysis_create(job.profile);
	TK_AUTO(analysis) struct tk_analysis *after = tk_analysis_create(later);
	TK_AUTO(diff) struct tk_diff *diff = NULL;
	TK_TRY(tk_diff_create((struct tk_analysis *[]){before, after},
			      (const struct tk_query *[]){&job.query, &job.query},
			      settings.absolute, &diff));
	show_warnings(diff, call->operands);

	struct tk_diff_view view = {diff, settings.as_tree || job.query.invert, settings.order,
				    tk_diff_functions_by(diff, settings.order)};
	tk_report_diff(&job.report, &view);
	struct tokay_error *rise = find_rise(&view, settings.fail_above);
	free(view.functions.items);
	call->status = rise ? STATUS_ROSE : 0;
	return rise;
}

const struct tk_command tk_cmd_diff = {
	.name = "diff",
	.summary = "Show what changed between two profiles",
	.description = "Functions are matched across builds. A change is marked ▲ or ▼ only if it "
		       "is beyond sampling noise, allowing for the number of functions compared. "
		       "The query applies to both profiles.",
	.operands = "BEFORE AFTER",
	.groups = {&own, &tk_list_options, &tk_tree_options, &tk_json_option, &tk_query_options},
	.examples = {{"tokay diff old.tokay new.tokay", "Which functions take a larger share"},
		     {"tokay diff old.tokay new.tokay --absolute --tree",
		      "Where in the call tree the time went"},
		     {"tokay diff main.tokay branch.tokay --fail-above 2", "A check for CI"}},
	.run = run,
};
