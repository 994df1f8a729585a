// tokay markers
#include "analysis/marker_stats.h"
#include "base/nearest.h"
#include "cli/reporting.h"

enum {
	OPTION_STATS = TK_FIRST_LONG_KEY,
	OPTION_HISTOGRAM,
	OPTION_STACKS,
	OPTION_SORT,
};

struct settings {
	struct tk_marker_view view;
	int order;
};

static struct tokay_error *set_option(void *context, const struct argp_option *option,
				      const char *value)
{
	static const char *const orders[TK_MARKER_ORDERS + 1] = {
		[TK_MARKERS_BY_START] = "start",
		[TK_MARKERS_BY_DURATION] = "duration",
		[TK_MARKERS_BY_NAME] = "name",
	};
	struct settings *settings = context;
	if (option->key == OPTION_SORT)
		return tk_parse_choice(value, orders, &settings->order);
	settings->view.stats |= option->key != OPTION_STACKS;
	settings->view.histograms |= option->key == OPTION_HISTOGRAM;
	settings->view.stacks |= option->key == OPTION_STACKS;
	return NULL;
}

static const struct argp_option options[] = {
	{"stats", OPTION_STATS, NULL, 0, "Show count, total, median, p99 and maximum by name"},
	{"histogram", OPTION_HISTOGRAM, NULL, 0,
	 "The same, with p90 and a histogram of each name's durations"},
	{"stacks", OPTION_STACKS, NULL, 0, "Show the stack of each marker that has one"},
	{"sort", OPTION_SORT, "ORDER", 0, "List by start (default), duration or name"},
	{0},
};
static const struct tk_option_group own = {.options = options, .set = set_option};

static struct tokay_error *run(struct tk_invocation *call)
{
	struct settings settings = {0};
	TK_TRY(tk_apply_options(call, &own, &settings));
	TK_AUTO(reporting) struct tk_reporting job = {0};
	TK_TRY(tk_reporting_open(call, (struct tk_text_limits){.rows = 100}, &job));
	TK_AUTO(free) char *search = TK_TAKE(job.query.search);
	TK_TRY(tk_cli_query(job.profile, &job.query, &job.result));

	TK_AUTO(marker_index) struct tk_marker_index *index = tk_marker_index_create(job.profile);
	struct tk_marker_view *view = &settings.view;
	view->result = job.result;
	view->markers = tk_markers_select(index, job.result->selection, search,
					  view->stats ? TK_MARKERS_UNSORTED : settings.order);
	tk_report_markers(&job.report, view);
	free(view->markers.items);
	return NULL;
}

const struct tk_command tk_cmd_markers = {
	.name = "markers",
	.summary = "List markers, jank among them",
	.description = "--threads, --range, --during and --outside choose the markers. --search "
		       "looks in their names, categories, texts and fields. Transforms shape "
		       "their stacks.",
	.operands = "FILE",
	.groups = {&own, &tk_list_options, &tk_json_option, &tk_query_options},
	.examples = {{"tokay markers profile.tokay --stats", "How long each kind takes"},
		     {"tokay markers profile.tokay --histogram --search 'name:\"request\"'",
		      "How the durations of one kind are spread"},
		     {"tokay markers profile.tokay --search name:Jank --sort duration",
		      "The worst jank first"},
		     {"tokay markers profile.tokay --during Jank", "What went on meanwhile"}},
	.run = run,
};
