// tokay fleet push
#include "base/log.h"
#include "cli/fleet/moment.h"
#include "cli/fleet/options.h"
#include "cli/progress.h"
#include "cli/terminal.h"
#include "fleet/schema.h"
#include "report/figures.h"

enum {
	OPTION_TIME = TK_FIRST_LONG_KEY,
	OPTION_SPOOLED,
};

struct settings {
	struct tk_push_options push;
	bool spooled;
};

static void tk_auto_settings(struct settings *settings)
{
	free(settings->push.tags.items);
}

static struct tokay_error *set_option(void *context, const struct argp_option *option,
				      const char *value)
{
	struct settings *settings = context;
	if (option->key == OPTION_TIME)
		return tk_parse_moment(value, &settings->push.start_s);
	settings->spooled = true;
	return NULL;
}

static const struct tk_option_group own_options = {
	.options =
		(const struct argp_option[]){
			{"time", OPTION_TIME, "T", 0,
			 "When it started, if not when it says, or else by the file's date"},
			{"spooled", OPTION_SPOOLED, NULL, 0,
			 "Push what tokay record --push has left in the spool"},
			{0},
		},
	.set = set_option,
};

// A file that cannot be read is reported, and does not hold up the others.
static struct tokay_error *push_files(struct tk_invocation *call, struct tk_fleet *fleet,
				      const struct tk_push_options *options,
				      struct tk_push_counts *counts)
{
	TK_TRY(tk_fleet_open(fleet));
	TK_AUTO(batch) struct tk_batch *batch = tk_batch_create();
	for (char **path = call->operands; *path; path++) {
		tk_progress_step(TK_STEP_READ, *path);
		TK_AUTO(error) struct tokay_error *error = tk_batch_add(batch, *path, options);
		if (error) {
			tk_print_error(error);
			call->status = 1;
		}
		if (!path[1] || tk_batch_is_full(batch))
			TK_TRY(tk_batch_push(batch, fleet, counts));
	}
	return NULL;
}

static struct tokay_error *push_spool(const struct tk_invocation *call, struct tk_fleet *fleet,
				      struct tk_push_counts *counts)
{
	for (size_t i = 0; i < call->options.count; i++) {
		const struct tk_given_option *given = &call->options.items[i];
		if (given->group == &tk_label_options ||
		    (given->group == &own_options && given->value))
			return tk_error_usage("--%s: what is spooled keeps its own",
					      given->option->name);
	}
	TK_AUTO(spool) struct tk_spool *spool = NULL;
	TK_TRY(tk_cli_spool(call, fleet, &spool));
	tk_progress_step(TK_STEP_READ, tk_spool_folder(spool));
	return tk_spool_push(spool, counts);
}

static struct tokay_error *run(struct tk_invocation *call)
{
	TK_AUTO(settings) struct settings settings = {.push.tells_warnings = true};
	TK_TRY(tk_apply_options(call, &own_options, &settings));
	TK_TRY(tk_apply_options(call, &tk_label_options, &settings.push));
	if (settings.spooled == !!call->operand_count)
		return tk_error_usage(settings.spooled ? "give FILE or --spooled, not both"
						       : "give a FILE to push, or --spooled");
	TK_AUTO(fleet) struct tk_fleet *fleet = NULL;
	TK_TRY(tk_cli_fleet(call, &fleet));
	struct tk_push_counts counts = {0};
	struct tokay_error *error = settings.spooled
					    ? push_spool(call, fleet, &counts)
					    : push_files(call, fleet, &settings.push, &counts);
	if (!error || counts.stored)
		tk_log(TK_LOG_NOTE, "stored %zu recording%s", counts.stored,
		       tk_plural((double)counts.stored));
	if (counts.known)
		tk_log(TK_LOG_NOTE, "%zu %s there already, with the tags that %s first had",
		       counts.known, counts.known == 1 ? "was" : "were",
		       counts.known == 1 ? "it" : "they");
	return error;
}

const struct tk_command tk_cmd_fleet_push = {
	.name = "fleet push",
	.summary = "Store recordings, or profiles of any format",
	.description = "A recording is known by its content and any --host or --time, and counts "
		       "once however often it is "
		       "pushed, so after any failure just run it again. Markers and counters are "
		       "not stored.",
	.operands = "[FILE...]",
	.groups = {&own_options, &tk_spool_folder_option, &tk_label_options, &tk_server_options},
	.examples = {{"tokay fleet push *.tokay --tag service=api --tag release=1.4",
		      "Recordings, with two tags"},
		     {"tokay fleet push cpu.pb.gz --host web-7", "A Go profile from another host"}},
	.run = run,
};
