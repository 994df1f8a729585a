// tokay fleet pull
#include "fleet/pull.h"

#include "base/log.h"
#include "cli/destination.h"
#include "cli/fleet/moment.h"
#include "cli/fleet/options.h"
#include "cli/progress.h"
#include "report/figures.h"

static struct tokay_error *set_step(void *step_s, const struct argp_option *option,
				    const char *value)
{
	return tk_parse_seconds(value, step_s);
}

static const struct tk_option_group own_options = {
	.options =
		(const struct argp_option[]){
			{"step", TK_FIRST_LONG_KEY, "T", 0,
			 "Cut the timeline into slices of T, and not into a dozen or fewer"},
			{0},
		},
	.set = set_step,
};

static struct tokay_error *run(struct tk_invocation *call)
{
	uint32_t step_s = 0;
	TK_TRY(tk_apply_options(call, &own_options, &step_s));
	TK_AUTO(fleet_filter) struct tk_fleet_filter filter = {0};
	TK_TRY(tk_apply_options(call, &tk_filter_options, &filter));
	TK_AUTO(fleet) struct tk_fleet *fleet = NULL;
	TK_TRY(tk_cli_fleet(call, &fleet));
	TK_AUTO(destination) struct tk_destination destination = {0};
	TK_TRY(tk_destination_open(call, &tk_recording_destination_options, &destination));

	tk_progress_step(TK_STEP_ANALYSE, NULL);
	struct tk_pulled pulled;
	TK_TRY(tk_fleet_pull(fleet, &filter, step_s, &pulled));
	TK_AUTO(profile) struct tk_profile *profile = pulled.profile;
	for (size_t i = 0; i < profile->warnings.count; i++)
		tk_log(TK_LOG_WARNING, "%s", tk_string(profile, profile->warnings.items[i]));
	TK_TRY(tk_destination_write(&destination, profile, "", ""));
	tk_log(TK_LOG_NOTE, "summed %s recording%s, in slices of %s",
	       tk_count_figure((double)pulled.recordings).text,
	       tk_plural((double)pulled.recordings),
	       tk_time_figure((double)pulled.step_s * TK_NS_PER_S).text);
	return NULL;
}

const struct tk_command tk_cmd_fleet_pull = {
	.name = "fleet pull",
	.summary = "Sum the matching recordings into one",
	.description = "ClickHouse does the sums. The result is an ordinary recording, with every "
		       "state; threads of one name are one, and its timeline is the wall clock.",
	.groups = {&tk_recording_destination_options, &own_options, &tk_filter_options,
		   &tk_server_options},
	.examples = {{"tokay fleet pull --tag release=1.4 -o new.tokay",
		      "One release, for tokay diff"},
		     {"tokay fleet pull --host '!web-7' --since 1h -o rest.tokay",
		      "The last hour of every other host"},
		     {"tokay fleet pull --since 1d -o - | tokay top -",
		      "Where the fleet's day went"}},
	.run = run,
};
