// tokay annotate: a function's cost by source line or by instruction.
#include "analysis/first_query.h"
#include "analysis/selector.h"
#include "base/glob.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/folders.h"
#include "cli/reporting.h"
#include "code/source_provider.h"

enum {
	OPTION_ASM = TK_FIRST_LONG_KEY,
	OPTION_CONTEXT,
	OPTION_SOURCE_DIR,
	OPTION_SYMBOLS,
};

struct settings {
	struct tk_listing_options listing;
	struct tk_folders sources;
	struct tk_folders symbols;
};

static void tk_auto_settings(struct settings *settings)
{
	tk_folders_release(&settings->sources);
	tk_folders_release(&settings->symbols);
}

static const struct argp_option options[] = {
	{"asm", OPTION_ASM, NULL, 0, "Show instructions, not source lines"},
	{"context", OPTION_CONTEXT, "N", 0, "Show N rows around each that has a cost (5), or all"},
	{"source-dir", OPTION_SOURCE_DIR, "DIR", 0,
	 "Look for sources under DIR first. May repeat."},
	{"symbols", OPTION_SYMBOLS, "DIR", 0,
	 "Look for binaries under DIR, by build id. May repeat."},
	{0},
};

static struct tokay_error *parse_context(const char *text, uint32_t *out)
{
	int64_t rows = TK_WHOLE_CONTEXT;
	if (strcmp(text, "all") != 0)
		TK_TRY(tk_parse_integer(text, 0, INT32_MAX, &rows));
	*out = (uint32_t)rows;
	return NULL;
}

static struct tokay_error *set_option(void *context, const struct argp_option *option,
				      const char *value)
{
	struct settings *settings = context;
	switch (option->key) {
	case OPTION_CONTEXT:
		return parse_context(value, &settings->listing.context);
	case OPTION_SOURCE_DIR:
		return tk_folders_add(&settings->sources, value);
	case OPTION_SYMBOLS:
		return tk_folders_add(&settings->symbols, value);
	default:
		settings->listing.assembly = true;
		return NULL;
	}
}

static const struct tk_option_group own = {.options = options, .set = set_option};

static void print_listing(const struct tk_report *report, const struct tk_result *result,
			  const bool *functions, struct settings *settings)
{
	struct tk_source_options places = {.source_dirs = settings->sources.paths.items,
					   .symbol_dirs = settings->symbols.paths.items};
	TK_AUTO(source_provider)
	struct tk_source_provider *provider = tk_source_provider_create(result->profile, &places);
	settings->listing.provider = provider;
	TK_AUTO(listing)
	struct tk_listing *listing = tk_listing_create(result, functions, &settings->listing);
	for (size_t i = 0; i < listing->warnings.count; i++)
		tk_log(TK_LOG_WARNING, "%s", listing->warnings.items[i]);
	if (report->json)
		tk_report_listing_json(report->out, listing);
	else
		tk_report_listing(report->out, listing, report->style);
}

// A Python function is never the innermost frame: the interpreter that runs it is.
static bool needs_runtime_folded(const struct tk_reporting *job, const bool *functions)
{
	const struct tk_profile *profile = job->profile;
	for (size_t i = 0; i < job->query.transforms.count; i++)
		if (job->query.transforms.items[i].kind == TK_FOLD_RUNTIME)
			return false;
	for (size_t i = 0; i < profile->funcs.rows.count; i++) {
		const struct tk_func *func = &profile->funcs.rows.items[i];
		if (functions[i] && func->flags & TK_FUNC_MANAGED &&
		    tk_glob_matches("*.py", tk_base_name(tk_string(profile, func->file))))
			return tk_starts_with_runtime_folded(profile);
	}
	return false;
}

static struct tokay_error *run(struct tk_invocation *call)
{
	TK_AUTO(settings) struct settings settings = {.listing.context = 5};
	TK_TRY(tk_apply_options(call, &own, &settings));
	TK_AUTO(reporting) struct tk_reporting job = {0};
	TK_TRY(tk_reporting_run(call, (struct tk_text_limits){0}, &job));
	TK_AUTO(free) bool *functions = NULL;
	TK_TRY(tk_select_functions(job.profile, call->operands[1], &functions));
	if (needs_runtime_folded(&job, functions)) {
		TK_PUSH(job.query.transforms, {TK_FOLD_RUNTIME});
		TK_AUTO(result) struct tk_result *unfolded = job.result;
		job.result = NULL;
		struct tk_result *folded;
		TK_TRY(tk_cli_query(job.profile, &job.query, &folded));
		job.result = folded;
	}
	print_listing(&job.report, job.result, functions, &settings);
	return NULL;
}

const struct tk_command tk_cmd_annotate = {
	.name = "annotate",
	.summary = "Show a function's cost by source line or by instruction",
	.description = "A row's total is the samples that have it anywhere in their stack, and its "
		       "self is those where FUNCTION is the innermost frame. An inlined call is in "
		       "the total of the line that makes it. FUNCTION is named as for --focus.",
	.operands = "FILE FUNCTION",
	.groups = {&own, &tk_json_option, &tk_query_options},
	.examples = {{"tokay annotate profile.tokay parse", "Which lines of parse cost most"},
		     {"tokay annotate profile.tokay parse --asm", "Which instructions"},
		     {"tokay annotate profile.tokay parse --focus load",
		      "Only where load calls it"}},
	.run = run,
};
