// tokay diff
#include "base/log.h"
#include "base/nearest.h"
#include "base/units.h"
#include "cli/progress.h"
#include "cli/reporting.h"
#include "report/diff.h"

enum {
	OPTION_ABSOLUTE = TK_FIRST_LONG_KEY,
	OPTION_TREE,
	OPTION_SORT,
	OPTION_FAIL_ABOVE,
	OPTION_BEFORE,
	OPTION_AFTER,
};

enum {
	STATUS_ROSE = 3,
	ENOUGH_RUNS = 5, // On the two sides together.
};

struct settings {
	bool absolute;
	bool as_tree;
	int order;
	double fail_above; // Negative if not given.
};

// The options of one side alone.
static struct tokay_error *set_side_option(void *context, const struct argp_option *option,
					   const char *value)
{
	struct tk_query **queries = context;
	value += strncmp(value, "--", 2) ? 0 : 2;
	size_t length = strcspn(value, "=");
	TK_AUTO(free) char *name = tk_strndup(value, length);
	if (!strcmp(name, "invert") || !strcmp(name, "no-demangle"))
		return tk_error_usage("%s applies to both sides; give it as --%s", name, name);
	return tk_query_set(queries[option->key == OPTION_AFTER ? TK_AFTER : TK_BEFORE], name,
			    value[length] ? value + length + 1 : NULL);
}

static const struct argp_option side_options[] = {
	{"before", OPTION_BEFORE, "OPTION=VALUE", 0,
	 "Add a query option for the earlier side alone, such as range=1s:2s; may be repeated"},
	{"after", OPTION_AFTER, "OPTION=VALUE", 0, "The same for the later side"},
	{0},
};
static const struct tk_option_group per_side = {.options = side_options, .set = set_side_option};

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
	 "Exit with 3 if a function, or with --absolute the CPU or elapsed time, rises beyond "
	 "noise and by over P% of the total"},
	{0},
};
static const struct tk_option_group own = {.options = options, .set = set_option};

// The files of one side.
struct files {
	char **paths;
	size_t count;
};

static struct tokay_error *split_operands(const struct tk_invocation *call,
					  struct files sides[TK_SIDES])
{
	char **paths = call->operands;
	size_t count = call->operand_count, separators = 0, at = 0, from_input = 0;
	for (size_t i = 0; i < count; i++) {
		from_input += !strcmp(paths[i], "-");
		if (!strcmp(paths[i], "vs")) {
			separators++;
			at = i;
		}
	}
	if (from_input > 1)
		return tk_error_usage("only one of the profiles can be standard input");
	if (count > 2 && (separators != 1 || !at || at == count - 1))
		return tk_error_usage("with several runs, put one 'vs' between the two sides: "
				      "tokay diff old-1 old-2 vs new-1 new-2");
	at = count > 2 ? at : 1;
	size_t first_after = count > 2 ? at + 1 : 1;
	sides[TK_BEFORE] = (struct files){paths, at};
	sides[TK_AFTER] = (struct files){paths + first_after, count - first_after};
	return NULL;
}

// `first` is the first file's profile, if that is open already.
static struct tokay_error *load_runs(struct files files, struct tk_profile *first,
				     const struct tk_query *query, struct tk_runs *runs)
{
	for (size_t i = 0; i < files.count; i++) {
		struct tk_profile *profile = i ? NULL : first;
		if (!profile)
			TK_TRY(tk_cli_load(files.paths[i], query, &profile));
		TK_TRY(tk_runs_add(runs, profile, files.paths[i]));
	}
	return tk_runs_finish(runs);
}

static void show_warnings(const struct tk_diff *diff, const struct files sides[TK_SIDES])
{
	for (int side = 0; side < TK_SIDES; side++) {
		const struct tk_result *result = tk_diff_result(diff, side);
		const char *path = sides[side].paths[0];
		const char *others = sides[side].count > 1 ? " and the other runs" : "";
		for (size_t i = 0; i < result->selection->warnings.count; i++)
			tk_log(TK_LOG_WARNING, "%s%s: %s", path, others,
			       result->selection->warnings.items[i]);
		if (!result->leaf_count)
			tk_log(TK_LOG_WARNING, "%s%s: no samples to compare", path, others);
	}
	if (sides[TK_BEFORE].count + sides[TK_AFTER].count > 2 &&
	    sides[TK_BEFORE].count + sides[TK_AFTER].count < ENOUGH_RUNS)
		tk_log(TK_LOG_WARNING, "so few runs say little about their spread, so a real "
				       "change may pass as noise; use three or more a side");
}

static struct tokay_error *run(struct tk_invocation *call)
{
	struct settings settings = {.fail_above = -1};
	TK_TRY(tk_apply_options(call, &own, &settings));
	struct files sides[TK_SIDES];
	TK_TRY(split_operands(call, sides));
	TK_AUTO(reporting) struct tk_reporting job = {0};
	TK_TRY(tk_reporting_open(
		call, (struct tk_text_limits){.rows = 20, .depth = 200, .min_percent = 1}, &job));
	TK_AUTO(query) struct tk_query query_before = tk_query_copy(&job.query);
	TK_AUTO(query) struct tk_query query_after = tk_query_copy(&job.query);
	TK_TRY(tk_apply_options(call, &per_side,
				(struct tk_query *[]){&query_before, &query_after}));
	TK_AUTO(runs) struct tk_runs before = {0};
	TK_AUTO(runs) struct tk_runs after = {0};
	TK_TRY(load_runs(sides[TK_BEFORE], TK_TAKE(job.profile), &job.query, &before));
	TK_TRY(load_runs(sides[TK_AFTER], NULL, &job.query, &after));
	tk_progress_step(TK_STEP_ANALYSE, NULL);

	TK_AUTO(diff) struct tk_diff *diff = NULL;
	TK_TRY(tk_diff_create_over_runs((struct tk_runs[]){before, after},
					(const struct tk_query *[]){&query_before, &query_after},
					settings.absolute, &diff));
	show_warnings(diff, sides);

	struct tk_diff_view view = {diff, settings.as_tree || job.query.invert, settings.order,
				    tk_diff_functions_by(diff, settings.order)};
	struct tk_gate_view gate = {.limit_percent = settings.fail_above};
	if (settings.fail_above >= 0) {
		gate.regression = tk_diff_regression(diff, &view.functions, gate.limit_percent);
		tk_report_gate(&job.report, &view, &gate);
	} else {
		tk_report_diff(&job.report, &view);
	}
	free(view.functions.items);
	if (!gate.regression.kind)
		return NULL;
	call->status = STATUS_ROSE;
	TK_AUTO(free) char *reason = tk_describe_regression(diff, &gate);
	return tk_error("%s", reason);
}

const struct tk_command tk_cmd_diff = {
	.name = "diff",
	.summary = "Show what changed between two profiles",
	.description =
		"Functions are matched across builds. A change is marked ▲ or ▼ only if it "
		"is beyond sampling noise, allowing for the number of functions compared. "
		"To compare several runs, put the word vs between the two sides; the spread "
		"between runs then counts as noise too. The query applies to all the profiles.",
	.operands = "BEFORE... AFTER...",
	.groups = {&own, &per_side, &tk_list_options, &tk_tree_options, &tk_json_option,
		   &tk_query_options},
	.examples = {{"tokay diff old.tokay new.tokay", "Which functions take a larger share"},
		     {"tokay diff old.tokay new.tokay --absolute --tree",
		      "Where in the call tree the time went"},
		     {"tokay diff main-*.tokay vs branch-*.tokay --absolute --fail-above 5",
		      "A check for CI, with several runs a side"}},
	.run = run,
};
