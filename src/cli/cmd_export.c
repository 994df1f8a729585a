// tokay export: writes what a query leaves of a profile, in another format.
#include "analysis/extract.h"
#include "analysis/memory/export.h"
#include "base/text.h"
#include "cli/destination.h"
#include "cli/load.h"
#include "cli/progress.h"
#include "cli/query_options.h"
#include "cli/warnings.h"

static struct tokay_error *set_view(void *settings, const struct argp_option *option,
				    const char *url)
{
	const char *fragment = strchr(url, '#');
	*(const char **)settings = fragment ? fragment + 1 : url;
	return NULL;
}

static const struct argp_option view_option[] = {
	{"view", TK_FIRST_LONG_KEY, "URL", 0,
	 "For html: open on the view that this address of the viewer shows, with its pinned tracks "
	 "and named ranges"},
	{0},
};
static const struct tk_option_group own = {.options = view_option, .set = set_view};

// Replaces the profile, unless the query leaves it as it is.
static struct tokay_error *apply_query(const struct tk_query *query, struct tk_profile **profile)
{
	struct tk_result *result;
	TK_TRY(tk_cli_query(*profile, query, &result));
	tk_cli_explain_empty(query, result);
	struct tk_profile *extracted =
		tk_result_is_whole(result) ? NULL : tk_result_extract(result);
	tk_result_destroy(result);
	if (extracted) {
		tk_profile_destroy(*profile);
		*profile = extracted;
	}
	return NULL;
}

static struct tokay_error *run(struct tk_invocation *call)
{
	TK_AUTO(query) struct tk_query query = {0};
	TK_TRY(tk_apply_options(call, &tk_query_options, &query));
	TK_AUTO(destination) struct tk_destination destination = {0};
	TK_TRY(tk_destination_open(call, &tk_destination_options, &destination));
	TK_TRY(tk_apply_options(call, &own, &destination.view));
	if (destination.view && strcmp(destination.format->name, "html") != 0)
		return tk_error_usage("--view is for the html format");
	TK_AUTO(buffer) struct tk_buffer flags = {0};
	tk_query_put_flags(&flags, &query);
	if (!query.states && destination.format->keeps_states)
		query.states = TK_ALL_STATES;

	const char *path = call->operands[0];
	TK_AUTO(profile) struct tk_profile *profile = NULL;
	TK_TRY(tk_cli_load(path, &query, &profile));
	tk_progress_step(TK_STEP_ANALYSE, NULL);
	if (destination.format->has_heap_values)
		TK_TRY(tk_flatten_for_query(profile, &query));
	TK_TRY(apply_query(&query, &profile));
	return tk_destination_write(&destination, profile,
				    strcmp(path, "-") ? tk_base_name(path) : "Profile",
				    tk_buffer_string(&flags));
}

const struct tk_command tk_cmd_export = {
	.name = "export",
	.summary = "Write a profile in another format, or as a flame graph",
	.description =
		"Writes what the query leaves of FILE. The formats tokay, firefox and html keep "
		"every state unless --state is given; the others hold running time. OUT appears "
		"whole or not at all.",
	.operands = "FILE",
	.groups = {&tk_destination_options, &own, &tk_query_options},
	.examples = {{"tokay export profile.tokay -o flame.svg", "A flame graph for a browser"},
		     {"tokay export profile.tokay --to pprof -o cpu.pb.gz", "For go tool pprof"},
		     {"tokay export profile.tokay --state blocked --to folded -o -",
		      "Where threads waited, as text"},
		     {"tokay export profile.tokay --range 2s:3s --strip-private -o bug.tokay",
		      "One second, fit to share"}},
	.run = run,
};
