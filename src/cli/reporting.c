// The options of the report commands, and their way from a file to a result.
#include "cli/reporting.h"

#include "base/units.h"
#include "cli/pager.h"
#include "cli/progress.h"
#include "cli/terminal.h"
#include "cli/warnings.h"

enum {
	OPTION_JSON = TK_FIRST_LONG_KEY,
	OPTION_NO_PAGER,
	OPTION_LIMIT,
	OPTION_DEPTH,
	OPTION_MIN_PERCENT,
};

static struct tokay_error *read_count(const char *text, uint32_t *out)
{
	int64_t count = TK_NO_LIMIT;
	if (strcmp(text, "all") != 0)
		TK_TRY(tk_parse_integer(text, 0, TK_NO_LIMIT, &count));
	*out = (uint32_t)count;
	return NULL;
}

static struct tokay_error *set_option(void *settings, const struct argp_option *option,
				      const char *value)
{
	struct tk_report *report = settings;
	switch (option->key) {
	case OPTION_JSON:
		report->json = true;
		return NULL;
	case OPTION_NO_PAGER:
		report->no_pager = true;
		return NULL;
	case OPTION_LIMIT:
		TK_TRY(read_count(value, &report->limit));
		report->limit = report->limit ? report->limit : TK_NO_LIMIT;
		return NULL;
	case OPTION_DEPTH:
		return read_count(value, &report->depth);
	default:
		return tk_parse_number(value, 0, 100, &report->min_percent);
	}
}

static const struct argp_option json_option[] = {
	{"json", OPTION_JSON, NULL, 0, "Print one JSON object"},
	{"no-pager", OPTION_NO_PAGER, NULL, 0, "Do not send a long report to a pager"},
	{0},
};
static const struct argp_option list_options[] = {
	{"limit", OPTION_LIMIT, "N", 0, "Show N rows; 0 for all"},
	{0},
};
static const struct argp_option tree_options[] = {
	{"depth", OPTION_DEPTH, "N", 0, "Show N levels, or all"},
	{"min-percent", OPTION_MIN_PERCENT, "P", 0, "Hide the nodes under P% of the total"},
	{0},
};
const struct tk_option_group tk_json_option = {.options = json_option, .set = set_option};
const struct tk_option_group tk_list_options = {.options = list_options, .set = set_option};
const struct tk_option_group tk_tree_options = {.options = tree_options, .set = set_option};

const char *const tk_cost_orders[] = {[TK_ORDER_SELF] = "self", [TK_ORDER_TOTAL] = "total", NULL};

void tk_reporting_release(struct tk_reporting *reporting)
{
	tk_result_destroy(reporting->result);
	tk_profile_destroy(reporting->profile);
	tk_query_release(&reporting->query);
	tk_progress_end();
	tk_pager_destroy(reporting->pager);
}

struct tokay_error *tk_reporting_open(struct tk_invocation *call, struct tk_text_limits limits,
				      struct tk_reporting *out)
{
	struct tk_report *report = &out->report;
	report->out = call->out;
	report->style = (struct tk_style){tk_terminal_colour(STDOUT_FILENO),
					  tk_terminal_width(STDOUT_FILENO)};
	TK_TRY(tk_apply_options(call, &tk_json_option, report));
	if (report->json)
		limits = (struct tk_text_limits){TK_NO_LIMIT, TK_NO_LIMIT, 0};
	report->limit = limits.rows;
	report->depth = limits.depth;
	report->min_percent = limits.min_percent;
	TK_TRY(tk_apply_options(call, &tk_list_options, report));
	TK_TRY(tk_apply_options(call, &tk_tree_options, report));
	TK_TRY(tk_apply_options(call, &tk_query_options, &out->query));
	TK_TRY(tk_cli_load_silently(call->operands[0], &out->query, &out->profile));
	if (!out->lists_warnings)
		tk_cli_recall_warnings(out->profile, call->operands[0]);
	out->pager = tk_pager_create(call->out, !report->json && !report->no_pager);
	tk_progress_step(TK_STEP_ANALYSE, NULL);
	return NULL;
}

struct tokay_error *tk_reporting_run(struct tk_invocation *call, struct tk_text_limits limits,
				     struct tk_reporting *out)
{
	TK_TRY(tk_reporting_open(call, limits, out));
	TK_TRY(tk_cli_query(out->profile, &out->query, &out->result));
	tk_cli_explain_empty(&out->query, out->result);
	return NULL;
}
